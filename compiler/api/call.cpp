#include "compiler/api/call.hpp"

#include <array>

#include "compiler/api/checks.hpp"
#include "compiler/api/elements.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/jit/evaluate.hpp"

namespace skel::api {

std::vector<Handle> call(const char* operation, const graph::Callee& callee, std::vector<Handle> arguments,
                         runtime::Device& device) {
  std::array<Handle, detail::scalar_types.size()> zeros;
  std::vector<Handle> elements;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const graph::Callee::Parameter& parameter = callee.parameters[k];
    Handle& argument = arguments[k];
    if (argument) check_same_device(operation, device, *argument->device);
    if (!parameter.is_used || (parameter.is_array && graph::element_count(*argument) == 0)) {
      Handle& zero = zeros[index_of(parameter.type)];
      if (!zero) zero = graph::constant(parameter.type, 0, {}, device);
      argument = zero;
    }
    if (parameter.is_array)
      jit::evaluate(std::array{argument.get()});
    else
      elements.push_back(argument);
  }
  return graph::call(callee, elements.empty() ? Shape() : common_shape(operation, elements), arguments,
                     device);
}

}  // namespace skel::api

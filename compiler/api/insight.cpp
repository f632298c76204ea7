#include "skel/insight.hpp"

#include "compiler/api/transfer.hpp"
#include "compiler/jit/insight.hpp"

namespace skel {

std::string detail::untyped::explain(const std::vector<Handle>& roots) {
  return jit::explain(api::nodes_of(roots));
}

std::string detail::untyped::draw(const std::vector<Handle>& roots) {
  return jit::draw(api::nodes_of(roots));
}

std::string detail::untyped::emit(std::string_view stage, std::string_view target,
                                  const std::vector<Handle>& roots) {
  return jit::emit(jit::parse_stage("emit", stage), runtime::parse_target(target), api::nodes_of(roots));
}

}  // namespace skel

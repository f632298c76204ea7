#include "compiler/api/exports.hpp"

#include <map>

#include "compiler/api/call.hpp"
#include "compiler/api/checks.hpp"
#include "runtime/api/device_access.hpp"
#include "runtime/support/records.hpp"

namespace skel {

using graph::Callee;

// Any change here, or to work-item code, needs a new format version.
template <>
constexpr std::tuple runtime::fields<Callee::Parameter>{
    &Callee::Parameter::type, &Callee::Parameter::is_array, &Callee::Parameter::is_used};
template <>
constexpr std::tuple runtime::fields<Callee>{
    &Callee::name, &Callee::bitcode,   &Callee::digest,   &Callee::parameters,        &Callee::results,
    &Callee::cost, &Callee::has_loops, &Callee::is_total, &Callee::has_private_arrays};

namespace {

constexpr runtime::RecordFormat format{.magic = "SKELFUNC", .version = 1, .noun = "embedded function"};

struct Embedded {
  std::span<const std::byte> bytes;
  /// Never freed, since plans are known by it.
  const Callee* callee = nullptr;
};

/// Guarded by the graph's lock.
std::map<detail::FunctionAddress, Embedded>& embedded() {
  static auto& functions = *new std::map<detail::FunctionAddress, Embedded>;
  return functions;
}

const Callee& callee_at(const char* operation, detail::FunctionAddress address) {
  const std::lock_guard lock(graph::graph_mutex());
  const auto found = embedded().find(address);
  if (found == embedded().end())
    api::fail<CompileError>(
        operation,
        "a skeleton cannot see inside an ordinary function; mark it SKEL_FUNCTION and link "
        "the object that skelc --embed writes, or use a lambda of Vals");
  auto& [bytes, callee] = found->second;
  if (!callee) callee = new Callee(runtime::load_record<Callee>(format, bytes));
  return *callee;
}

}  // namespace

std::vector<std::byte> api::save_callee(const Callee& callee) { return save_record(format, callee); }

void detail::untyped::check_input_rank(const Shape& shape, int rank) {
  if (shape.rank() != rank)
    api::fail<ShapeError>("Input", "the function takes rank {}, but the array has shape {}", rank,
                          skel::to_string(shape));
}

detail::Handle detail::untyped::call_function(FunctionAddress function, std::vector<Handle> arguments) {
  constexpr const char* operation = "call_function";
  return api::call(operation, callee_at(operation, function), std::move(arguments),
                   api::runtime_device(tracing_device(operation)))
      .front();
}

}  // namespace skel

void skel_embed_function(skel::detail::FunctionAddress function, const std::byte* callee,
                         std::uint64_t size) noexcept {
  const std::lock_guard lock(skel::graph::graph_mutex());
  skel::embedded()[function] = {.bytes = {callee, size}};
}

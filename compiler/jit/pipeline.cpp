#include "compiler/jit/pipeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "compiler/program/decode.hpp"
#include "compiler/program/passes.hpp"

namespace skel::jit {
namespace {

struct Pass {
  std::string_view name;
  void (*run)(Program&, symbolic::Facts&);
};

constexpr Pass program_passes[] = {
    {"track-faults", program::track_faults},
    {"simplify", program::simplify},
    {"merge-duplicates", program::merge_duplicates},  // First, so that a stencil's views share one array.
    {"specialise", program::specialise},
    {"simplify", program::simplify},                  // Again: a square is now known to be one.
    {"merge-duplicates", program::merge_duplicates},  // Again: related offsets make more views equal.
    {"drop-dead-nodes", program::drop_dead_nodes},    // Before fusion: a dead reader inflates the demand.
    {"separate-outputs", program::separate_outputs},
    {"separate-scatter-bases", program::separate_scatter_bases},
};

/// Below this, no smaller limit would help: one operation can need that many arguments.
constexpr int fewest_arguments = 8;

void run_verified(const Pass& pass, Program& program, symbolic::Facts& facts) {
  pass.run(program, facts);
  if (const std::optional<std::string> defect = find_defect(program))
    throw CompileError(
        fmt::format("internal error after {}: {}\n{}", pass.name, *defect, to_string(program)));
}

void require_support(const Program& program, const runtime::Target& target) {
  for (const program::Node& node : program.nodes) {
    if (working_type(node.type) == ScalarType::F64 && !target.has_double)
      throw DeviceError("this device has no double; use float, or another device");
    const bool is_arithmetic = node.kind == program::Kind::Map || node.kind == program::Kind::Call ||
                               node.kind == program::Kind::Reduce || node.kind == program::Kind::Scan ||
                               (node.kind == program::Kind::Scatter && node.reducer == graph::Reducer::Sum);
    const bool must_be_exact = is_arithmetic && node.math != Math::fast;
    if (must_be_exact && working_type(node.type) == ScalarType::F32 && !target.has_exact_float)
      throw DeviceError("this device's float arithmetic is not exact; use Math::fast, or another device");
  }
}

bool fits(const schedule::Schedule& schedule, const runtime::Target& target) {
  return std::ranges::all_of(schedule.launches, [&](const schedule::Launch& launch) {
    return std::ssize(launch.buffers) + std::ssize(launch.values) <= target.max_arguments;
  });
}

schedule::Schedule schedule_and_name(const fusion::Kernel& kernel, const schedule::Context& context) {
  schedule::Schedule placed = schedule::schedule(kernel, context);
  // Launches of the same code get the same name, so that it is compiled once.
  std::map<std::string, std::size_t> numbers;
  for (schedule::Launch& launch : placed.launches) {
    const std::string code = placed.launches.size() > 1 ? to_string(launch.function) : "";
    const std::size_t number = numbers.try_emplace(code, numbers.size() + 1).first->second;
    // The prefix keeps names such as `min` apart from OpenCL's built-ins.
    launch.function.name = "skel_" + kernel.name;
    if (number > 1) launch.function.name += fmt::format("_{}", number);
  }
  return placed;
}

}  // namespace

Scheduled run_pipeline(std::span<const std::uint64_t> words, std::span<const Expr> arguments,
                       symbolic::Algebra& algebra, const Options& options) {
  Scheduled result{symbolic::Facts(options.knowledge), program::decode(words, arguments, algebra)};
  for (const Pass& pass : program_passes) run_verified(pass, result.program, result.facts);
  require_support(result.program, options.target);

  const bool is_gpu = options.target.backend != runtime::Backend::Cpu;
  // Only a schedule knows how many arguments a kernel takes, so a low estimate means fusing again.
  for (int limit = options.target.max_arguments; limit >= fewest_arguments; limit /= 2) {
    result.fused = fusion::fuse(result.program, {limit, is_gpu}, algebra, result.facts);
    result.schedules.clear();
    for (const fusion::Kernel& kernel : result.fused.kernels) {
      const Expr is_narrow = schedule::narrow_index_condition(result.program, kernel);
      result.schedules.push_back(schedule_and_name(
          kernel,
          {result.program, options.target, algebra, result.facts, is_narrow, options.has_foreign_output}));
    }
    if (std::ranges::all_of(result.schedules,
                            [&](const auto& placed) { return fits(placed, options.target); }))
      return result;
  }
  throw CompileError(
      fmt::format("a kernel needs more than the {} arguments that this device allows; put a loop's many "
                  "scalars in an array, and read them with at",
                  options.target.max_arguments));
}

Scheduled run_pipeline(const graph::Signature& signature, symbolic::Algebra& algebra,
                       const Options& options) {
  std::vector<Expr> arguments;
  arguments.reserve(signature.parameters.size());
  for (const Extent parameter : signature.parameters)
    arguments.push_back(algebra.parameter(std::ssize(arguments), parameter.hint()));
  return run_pipeline(signature.words, arguments, algebra, options);
}

}  // namespace skel::jit

#pragma once

#include <span>
#include <vector>

#include "compiler/fusion/fuse.hpp"
#include "compiler/graph/signature.hpp"
#include "compiler/schedule/schedule.hpp"

namespace skel::jit {

struct Options {
  const runtime::Target& target;
  symbolic::Knowledge knowledge = symbolic::Knowledge::All;
  /// Whether an output lies in the caller's memory.
  bool has_foreign_output = false;
};

/// A graph as it is just before LLVM sees it.
struct Scheduled {
  /// All that the compiler assumed about the parameters.
  symbolic::Facts facts;
  Program program;
  fusion::Fused fused;
  /// One for each kernel.
  std::vector<schedule::Schedule> schedules;
};

/// Simplifies, fuses and schedules the graph that `words` describe, with `arguments` for its parameters.
/// Throws `DeviceError` if the target cannot compute it as the language promises.
Scheduled run_pipeline(std::span<const std::uint64_t> words, std::span<const Expr> arguments,
                       symbolic::Algebra& algebra, const Options& options);

/// The same, for a plan that takes the signature's parameters as they are.
Scheduled run_pipeline(const graph::Signature& signature, symbolic::Algebra& algebra, const Options& options);

}  // namespace skel::jit

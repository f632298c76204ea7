#pragma once

#include <string>
#include <variant>
#include <vector>

#include "compiler/fusion/kernel.hpp"
#include "compiler/ir/function.hpp"
#include "compiler/symbolic/facts.hpp"
#include "runtime/device/target.hpp"

// A schedule places a kernel's axes on groups, lanes and loops, and writes out what one lane does.
namespace skel::schedule {

enum class ScratchId : std::uint32_t {};
struct Tickets {
  bool operator==(const Tickets&) const = default;
};
using BufferName = std::variant<NodeId, ScratchId, Tickets>;

struct Launch {
  ir::Function function;
  Expr groups;
  std::vector<BufferName> buffers;
  std::vector<Expr> values;
};

struct Schedule {
  /// How the work is placed, for `explain`.
  std::string description;
  std::vector<Launch> launches;
  /// Indexed by `ScratchId`.
  std::vector<Expr> scratch_bytes;
  /// The scratch buffers that start as zeros. Their sizes are multiples of 4.
  std::vector<ScratchId> cleared;
};

/// What a schedule may know beside its kernel.
struct Context {
  const Program& program;
  const runtime::Target& target;
  symbolic::Algebra& algebra;
  symbolic::Facts& facts;
  /// The condition under which every index of the kernel fits 31 bits.
  Expr has_narrow_indices;
  /// Whether an output lies in the caller's memory, which is aligned only to its elements.
  bool has_foreign_output = false;

  /// Whether a vector that is aligned in one of so many outputs is aligned in them all.
  bool aligns_together(std::size_t outputs) const {
    return outputs == 1 || (target.has_aligned_buffers && !has_foreign_output);
  }
};

Expr narrow_index_condition(const Program& program, const fusion::Kernel& kernel);

Schedule schedule(const fusion::Kernel& kernel, const Context& context);

}  // namespace skel::schedule

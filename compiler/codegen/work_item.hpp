#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "compiler/math/expand.hpp"

namespace llvm {
class CallBase;
class Function;
class IRBuilderBase;
class Module;
class Value;
}  // namespace llvm

// Work-item code: the one form in which a front end hands on a kernel or a function, for every target.
//
// - It is LLVM bitcode with nvptx64's data layout, in which types are laid out as on x86-64. It defines one
//   function, with the C calling convention and no target attributes. All that it called is inlined.
// - Variables are promoted, but no arithmetic is rewritten and no loop unrolled.
//   Control flow is arbitrary, and may be irreducible.
// - Values may be vectors of 2, 3, 4, 8 or 16 numbers, and first-class aggregates. None is a `half`.
// - Parameters are the source's, in order. A struct or a union is a `ptr byval`; as a result, an aggregate.
// - Address spaces are those of `AddressSpace`: private 0, global 1, local 3 and constant 4. There is no
//   `addrspacecast`. A kernel's `__local` variables are global variables in space 3. All other global
//   variables are constants in space 4. Every `alloca` is in the entry block, with a constant size.
// - Atomics are monotonic `atomicrmw` and `cmpxchg` on `i32` and `i64`, and a memory fence is a `fence`.
// - No integer division can trap, no signed arithmetic of the user's is `nsw`, and nothing is `unreachable`.
// - It calls only the functions below, and those of LLVM's intrinsics that need no library on any target,
//   such as `sqrt`, `fma`, `minnum`, `is.fpclass`, `umin`, `ctlz`, `fshl`, `sadd.sat` and `memcpy`.
namespace skel::codegen {

/// `declare i64 @skel.global_id(i32 dimension)` and so on, as OpenCL's `get_global_id`. The dimension is a
/// constant from 0 to 2; for `WorkDim` it is 0. These calls touch no memory, and may be moved and merged.
enum class Query : std::uint8_t {
  GlobalId,
  LocalId,
  GroupId,
  GlobalSize,
  LocalSize,
  NumGroups,
  GlobalOffset,
  WorkDim
};

inline constexpr std::array<std::string_view, 8> query_functions{
    "skel.global_id",  "skel.local_id",   "skel.group_id",      "skel.global_size",
    "skel.local_size", "skel.num_groups", "skel.global_offset", "skel.work_dim"};

struct QueryCall {
  Query query;
  int dimension;
};

std::optional<QueryCall> as_query(const llvm::CallBase& call);
llvm::Value* call_query(llvm::IRBuilderBase& builder, QueryCall call);

/// `declare void @skel.barrier() convergent`: the group's work-items meet, and see each other's stores.
inline constexpr std::string_view work_group_barrier = "skel.barrier";

/// `declare float @skel.math.exp.f32.f32(float)`: an operation of the array language on scalars, with the
/// types of its result and its operands. With `.fast` after that, it may be approximate in any mode.
inline constexpr std::string_view math_function_prefix = "skel.math.";

struct MathCall {
  detail::Op op;
  ScalarType result;
  ScalarType operand;
  bool is_fast = false;
};

std::optional<MathCall> as_math(const llvm::CallBase& call);
llvm::Value* call_math(llvm::IRBuilderBase& builder, MathCall call, std::span<llvm::Value* const> operands);

/// Adds the function in `bitcode`, and its variables, to `module`, whose triple and data layout stay as they
/// are. If its name is taken it gets another. Calls of `skel.math` become the code that arrays use, with
/// tables in space 4; `math.has_approximations` brings in NVPTX's intrinsics. Needs an `LlvmScope`.
llvm::Function& import_work_item(llvm::Module& module, std::string_view bitcode, math::Options math = {});

/// Moves every pointer and variable of the address spaces `from` into the space `to`. It replaces functions
/// with others of the same names.
void merge_address_spaces(llvm::Module& module, std::span<const unsigned> from, unsigned to);

}  // namespace skel::codegen

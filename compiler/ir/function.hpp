#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/vocabulary.hpp"

namespace skel::graph {
struct Callee;
}

// skel's scalar IR: what one lane of one group does, as a flat list with structured control flow. Math
// functions and schedules are written in it, and code generation maps it to LLVM IR one to one.
namespace skel::ir {

/// The position of the instruction that defines a value. It is visible until its `If` arm or `Loop` ends.
enum class ValueId : std::uint32_t {};
enum class MemoryId : std::uint32_t {};

/// On CUDA, each run of this many lanes is a *warp*. On the CPU the whole group is one.
inline constexpr int warp_size = 32;

// Operands have the result's type unless noted, and the type gives the signedness. Integers wrap. Floats
// follow IEEE 754, rounding to nearest. An "unspecified" result is some value, so it may be computed and
// then dropped by a `Select`.
// clang-format off
#define SKEL_IR_OPCODES(X)                                                                                   \
  X(Constant)     /* The bits in `immediate`. */                                                             \
  X(Parameter)    /* The low bits of the kernel's value number `immediate`. */                               \
  X(Add) X(Sub) X(Mul) X(Neg) X(Abs)                                                                         \
  X(Div)          /* For integers, toward zero. It must not divide by zero or overflow. */                   \
  X(Rem)          /* Integers only; as `Div`. */                                                             \
  X(MulHigh)      /* u32 and u64: the upper half of the product. */                                          \
  X(Min) X(Max)   /* For floats NaN wins, and -0 is less than +0. */                                         \
  X(And) X(Or) X(Xor) X(Not) /* Integers and bool. */                                                        \
  X(ShiftLeft) X(ShiftRight) /* Unspecified unless the count is in [0, width). */                            \
  X(Popcount) X(LeadingZeros) /* Integers. Zero has as many leading zeros as bits. */                        \
  X(Equal) X(NotEqual) X(Less) X(LessEqual) /* Give bool. Only `NotEqual` holds of NaN. */                   \
  X(Select)       /* A bool, then the two choices. */                                                        \
  X(Convert)      /* As `static_cast`. A float that does not fit the integer gives an unspecified value. */  \
  X(BitCast)      /* Between numbers of one size. */                                                         \
  /* A 16-bit float is only moved, selected or read as a u16. These convert between that and f32. */         \
  X(FromHalf) X(ToHalf) X(ToBFloat)                                                                          \
  /* Likewise a complex value is only moved, selected, made or taken apart. A finished function has none. */ \
  X(MakeComplex) X(RealPart) X(ImagPart)                                                                     \
  X(Fma) X(Sqrt) X(Floor) X(Ceil) X(Trunc) X(RoundEven) X(CopySign) /* Floats; all exactly rounded. */       \
  /* f32, GPU targets only: the special-function unit, which flushes denormals. */                           \
  X(ApproxReciprocal) X(ApproxSqrt) X(ApproxRsqrt) X(ApproxExp2) X(ApproxLog2) X(ApproxSin) X(ApproxCos)     \
  /* Memory is indexed in elements, by a signed operand of any width plus the signed `immediate`. */         \
  X(Load)         /* index */                                                                                \
  X(Store)        /* index, value */                                                                         \
  X(LoadVector)   /* index: `width` elements, which `Extract` takes. On a GPU, aligned to their size. */     \
  X(Extract)      /* Element `immediate` of a `LoadVector`, or that result of a `Call`. */                   \
  X(StoreVector)  /* index, then `width` values, aligned likewise. */                                        \
  X(Address)      /* CPU only: the address of a global memory, as u64. */                                    \
  X(Base)         /* An input, as the argument of a `Call` for an array. */                                  \
  /* CPU only. These copy from `memory` to the shared memory `immediate`, for all lanes at once. The */      \
  /* operands are the same in every lane: the source's index and row stride, then the destination's. */      \
  /* `width` is a power of two up to the lanes, or else the constant stride of the rows that it measures. */ \
  X(Deinterleave) /* A row of `width` for each lane becomes `width` rows with an element for each. */        \
  X(Interleave)   /* The reverse. Where the rows that it writes overlap, the later one wins. */              \
  X(Prefetch)     /* CPU only. index, the same in every lane, which may lie outside the memory. */           \
  X(GroupId) X(LaneId) /* i32 or i64. */                                                                     \
  X(Barrier)      /* All lanes of the group meet, and see each other's stores. */                            \
  /* CPU and CUDA. Shuffles give a value of another lane of the warp, all of whose lanes take part. */       \
  X(ShuffleXor)   /* From lane `LaneId ^ immediate`. */                                                      \
  X(ShuffleUp)    /* From lane `LaneId - immediate`, or the lane's own if that is outside the warp. */       \
  X(ShuffleDown)  /* Likewise from lane `LaneId + immediate`. */                                             \
  X(ShuffleFrom)  /* value, then an integer: from that lane of the warp, modulo its size. */                 \
  /* CUDA only; all lanes of the warp take part. The first two give a u32 with a bit for each lane. */       \
  X(Ballot)       /* The lanes whose bool is true. */                                                        \
  X(MatchAny)     /* The lanes whose integer equals this lane's; in the low `immediate` bits if not 0. */    \
  X(WarpBarrier)  /* As `Barrier`, within the warp. */                                                       \
  /* Other groups that see the lane's later accesses see its earlier ones, given a fence of their own. */    \
  /* OpenCL promises that only within the group. */                                                          \
  X(Fence)                                                                                                   \
  /* index, value: changes an element of an exchange or of shared memory in one step, orders nothing */      \
  /* else, and gives the old value. The type may be any of the element's size. */                            \
  X(AtomicAdd)    /* Numbers. */                                                                             \
  X(AtomicMin) X(AtomicMax) /* Integers. */                                                                  \
  /* CPU and CUDA. index: atomically adds 1 to that u32 and gives the old value. All groups see the */       \
  /* lane's earlier stores first, and the lane then sees what they stored before their own turns. */         \
  X(TakeTicket)                                                                                              \
  X(Call)         /* The function's callee number `immediate`, which is inlined. `Extract` takes results. */ \
  X(If) X(Else) X(EndIf) /* `If` takes a bool. `Else` is optional. */                                        \
  X(Loop) X(While) X(EndLoop) /* One `While`, directly inside, leaves the loop if its bool is false. */
// clang-format on

enum class Opcode : std::uint8_t {
#define SKEL_IR_ENUMERATOR(name) name,
  SKEL_IR_OPCODES(SKEL_IR_ENUMERATOR)
#undef SKEL_IR_ENUMERATOR
};

std::string_view name_of(Opcode opcode);
/// Whether its instructions use `Instruction::memory`.
bool names_memory(Opcode opcode);

enum class Hint : std::uint8_t {
  None,
  /// On float `Add`, `Sub` and `Mul`: may fuse with a neighbour that has this hint too. On a `Call`:
  /// all its arithmetic is in fast mode.
  Contract,
  /// On a CPU store: bypass the cache. All lanes store, to consecutive elements, and the first is
  /// aligned to their total size or to 64 bytes, whichever is less.
  Streaming,
  /// On a `Prefetch`: the line is not needed soon, and may wait in the second-level cache.
  Distant,
  /// On `If`: rarely taken, so keep the branch and move the arm out of the way.
  Unlikely,
};

struct Instruction {
  Opcode opcode;
  /// Of the result, or of the elements stored.
  ScalarType type = ScalarType::Bool;
  Hint hint = Hint::None;
  std::uint8_t width = 1;
  MemoryId memory{};
  std::uint64_t immediate = 0;
  std::vector<ValueId> operands;

  bool operator==(const Instruction&) const = default;
};

enum class Space : std::uint8_t {
  Input,     ///< A buffer argument that no lane reads after any lane has changed that element.
  Output,    ///< A buffer argument that is only written.
  Exchange,  ///< A buffer argument through which groups talk: accesses go past any cache that is not
             ///< coherent.
  Shared,    ///< `length` elements for each group.
  Private,   ///< `length` elements for each lane. A variable has length 1.
  Table,     ///< The constants in `contents`.
};

constexpr bool is_argument(Space space) { return space <= Space::Exchange; }

/// In memory a `bool` is one byte: 0 or 1. An output may be the same memory as an input, when each element
/// is read only by the lane that then writes it.
struct Memory {
  Space space;
  ScalarType type;
  std::int64_t length = 0;
  std::vector<Bits> contents;

  bool operator==(const Memory&) const = default;
};

/// A kernel. Its arguments are the memories that are buffers, in order, and then `value_count` words.
struct Function {
  std::string name;
  int group_size = 1;
  /// Unless it is 0, CUDA limits the registers so that this many groups fit a multiprocessor.
  int resident_groups = 0;
  /// Whether its inner loops do so much between loads that tuning their addresses is worth the compile time.
  bool has_busy_loops = false;
  int value_count = 0;
  std::vector<Memory> memories;
  std::vector<const graph::Callee*> callees;
  std::vector<Instruction> code;

  const Instruction& operator[](ValueId id) const { return code[index_of(id)]; }
  const Memory& operator[](MemoryId id) const { return memories[index_of(id)]; }
};

std::string to_string(const Function& function);

}  // namespace skel::ir

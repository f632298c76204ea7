#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "runtime/kernels/signature.hpp"

// How the compiler and the runtime agree on a user's kernel for the CPU. Its code is a `GroupCode` and then a
// relocatable object that defines `group_entry_name`.
//
// The group size that the compiler is given picks one of three forms:
// - A size: code for groups of that size, or for a row if the kernel cannot tell.
// - Zero in one dimension: code for a row along it. A kernel that cooperates has none, and gets no object.
// - None: code for any launch. The others need ids and buffers that let indices stay in 32 bits.
namespace skel::runtime {

inline constexpr std::string_view group_entry_name = "skel_work_items";
/// Specialised code needs all global ids to be below this.
inline constexpr std::size_t small_id_limit = (std::size_t{1} << 31) - (1 << 21);

/// What a kernel does with its group.
enum class GroupUse : std::uint32_t {
  None,
  /// It asks for local or group ids or sizes.
  Position,
  /// It has barriers or local memory.
  Cooperation,
};

struct GroupCode {
  static constexpr std::uint32_t current_version = 1;

  std::uint32_t version = current_version;
  GroupUse use = GroupUse::None;
  /// Whether a call runs a row, of any length, of groups of one work-item. Otherwise it runs one group.
  std::uint32_t runs_rows = 0;
  /// A vector is `lanes` work-items that are neighbours along `dimension`.
  std::uint32_t dimension = 0;
  std::uint32_t lanes = 1;
  /// Without loops, a vector takes about `instructions`.
  std::uint32_t has_loops = 0;
  std::uint64_t instructions = 0;
  /// The kernel's own `__local` variables, which come first in local memory.
  std::uint64_t local_bytes = 0;
  /// Private memory: what vectors take turns to use, and what each needs of its own to cross barriers.
  std::uint64_t shared_private_bytes = 0;
  std::uint64_t private_bytes_per_vector = 0;
  /// In a larger buffer, an index might not be small.
  std::uint64_t largest_buffer_bytes = UINT64_MAX;
};

/// Which work-items a call runs.
struct GroupPlace {
  /// The first one's global id.
  Extents3 first;
  /// The size of the group or the row.
  Extents3 extents;
  Extents3 group_id;
  Extents3 group_count;
  Extents3 global_size;
  Extents3 offset;
  std::size_t rank;
};

/// `arguments` has a word for each parameter: the address of a buffer or of a value's bytes, or an offset in
/// `local_memory`. Both memories start on a multiple of 64.
using GroupEntry = void (*)(const std::uint64_t* arguments, const GroupPlace* place, std::byte* local_memory,
                            std::byte* private_memory);

/// The dimension along which `extents` fills vectors best. The first is preferred, as memory follows it.
inline std::uint32_t vector_dimension(const Extents3& extents) {
  constexpr std::size_t long_enough = 4;
  std::uint32_t best = 0;
  for (std::uint32_t dimension = 1; dimension < extents.size(); ++dimension)
    if (extents[best] < long_enough && extents[dimension] > extents[best]) best = dimension;
  return best;
}

}  // namespace skel::runtime

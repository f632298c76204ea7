#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "compiler/split/members.hpp"

// Between the host's memory and a group's. All ranks make the same calls.
namespace skel::split {

/// A stored array on the group.
Handle stored(ScalarType type, const Shape& shape, runtime::Group& group, SharedParts parts);

/// Whether members whose memory is the host's may rest on the caller's, rather than on a copy.
enum class Borrowing : bool { No, Yes };

/// Gives each member its part of an array that is not empty. A rank reads only its own members' parts.
Handle upload(ScalarType type, const Shape& shape, runtime::Group& group, std::span<const std::byte> values,
              Borrowing borrowing);

/// Fills `bytes` with those from `offset` on, of an array in row-major order.
using ByteSource = std::function<void(std::size_t offset, std::span<std::byte> bytes)>;
/// As `upload`, but no rank ever has more than its own parts.
Handle load(ScalarType type, const Shape& shape, runtime::Group& group, const ByteSource& source);

/// Waits, and gives every rank the whole array.
void download(const graph::Node& array, const Parts& parts, std::span<std::byte> destination);

/// Waits, and tells every rank whether a bad index has spoiled any member's node. Those that are good lose
/// their status.
bool is_spoiled(runtime::Group& group, std::span<const Handle> nodes);

}  // namespace skel::split

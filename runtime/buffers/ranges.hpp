#pragma once

#include <cstddef>
#include <vector>

namespace skel::runtime {

/// Bytes [begin, end).
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
  bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  bool operator==(const Range&) const = default;
};

/// A set of bytes.
class Ranges {
 public:
  bool empty() const { return parts_.empty(); }
  const std::vector<Range>& parts() const { return parts_; }

  void add(Range range);
  void remove(Range range);
  /// The parts of `range` that are in the set, and those that are not.
  std::vector<Range> within(Range range) const;
  std::vector<Range> gaps(Range range) const;

 private:
  std::vector<Range>::const_iterator first_ending_after(std::size_t position) const;

  /// In order, and none is empty or touches another.
  std::vector<Range> parts_;
};

}  // namespace skel::runtime

#include "runtime/buffers/ranges.hpp"

#include <algorithm>

namespace skel::runtime {

std::vector<Range>::const_iterator Ranges::first_ending_after(std::size_t position) const {
  return std::ranges::upper_bound(parts_, position, {}, &Range::end);
}

void Ranges::add(Range range) {
  if (range.size() == 0) return;
  const auto first = std::ranges::lower_bound(parts_, range.begin, {}, &Range::end);
  auto last = first;
  for (; last != parts_.end() && last->begin <= range.end; ++last)
    range = {std::min(range.begin, last->begin), std::max(range.end, last->end)};
  parts_.insert(parts_.erase(first, last), range);
}

void Ranges::remove(Range range) {
  const auto first = first_ending_after(range.begin);
  auto last = first;
  while (last != parts_.end() && last->begin < range.end) ++last;
  if (range.size() == 0 || first == last) return;
  const Range touched{first->begin, std::prev(last)->end};
  auto place = parts_.erase(first, last);
  if (range.end < touched.end) place = parts_.insert(place, {range.end, touched.end});
  if (touched.begin < range.begin) parts_.insert(place, {touched.begin, range.begin});
}

std::vector<Range> Ranges::within(Range range) const {
  std::vector<Range> found;
  for (auto part = first_ending_after(range.begin); part != parts_.end() && part->begin < range.end; ++part)
    found.push_back({std::max(range.begin, part->begin), std::min(range.end, part->end)});
  return found;
}

std::vector<Range> Ranges::gaps(Range range) const {
  std::vector<Range> found;
  for (auto part = first_ending_after(range.begin); part != parts_.end() && part->begin < range.end; ++part) {
    if (range.begin < part->begin) found.push_back({range.begin, part->begin});
    range.begin = part->end;
  }
  if (range.begin < range.end) found.push_back(range);
  return found;
}

}  // namespace skel::runtime

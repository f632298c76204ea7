#include "compiler/split/partition.hpp"

#include <cmath>
#include <numeric>

#include "skel/distribution.hpp"

namespace skel::split {
namespace {

/// Long blocks are multiples of this, so that members can share a kernel with whole vectors.
constexpr std::int64_t granule = 64;
/// With this many positions a member, uneven blocks differ little.
constexpr std::int64_t long_block = 4;

}  // namespace

Partition Partition::block(int axis, std::vector<std::int64_t> bounds) {
  return {.kind = Kind::Block, .axis = axis, .bounds = std::move(bounds)};
}

Partition Partition::even(int axis, std::int64_t extent, std::size_t members) {
  const auto count = static_cast<std::int64_t>(members);
  const std::int64_t unit = extent / count >= granule * granule ? granule : 1;
  const std::int64_t units = ceil_divide(extent, unit);
  std::vector<std::int64_t> bounds(members + 1, extent);
  for (std::int64_t k = 0; k < count; ++k)
    bounds[k] = unit * (units / count * k + std::min(k, units % count));
  return block(axis, std::move(bounds));
}

Partition Partition::shared_out(int axis, std::int64_t extent, std::span<const double> shares) {
  const long double total = std::accumulate(shares.begin(), shares.end(), 0.0L);
  std::vector<std::int64_t> bounds{0};
  long double so_far = 0;
  for (const double share : shares)
    bounds.push_back(std::llround((so_far += share) / total * static_cast<long double>(extent)));
  return block(axis, std::move(bounds));
}

Partition Partition::usual(const Shape& shape, std::size_t members) {
  const Extent* chosen = std::ranges::find_if(
      shape, [&](Extent extent) { return extent.hint() >= long_block * static_cast<std::int64_t>(members); });
  if (chosen == shape.end()) chosen = std::ranges::max_element(shape, {}, &Extent::hint);
  if (chosen == shape.end() || chosen->hint() == 1) return copy();
  return even(static_cast<int>(chosen - shape.begin()), chosen->hint(), members);
}

std::size_t Partition::owner_of(std::int64_t position) const {
  return std::ranges::upper_bound(bounds, position) - bounds.begin() - 1;
}

Partition Partition::rescaled(int new_axis, std::int64_t extent) const {
  const std::size_t members = bounds.size() - 1;
  if (extent == bounds.back()) return block(new_axis, bounds);
  if (bounds == even(axis, bounds.back(), members).bounds) return even(new_axis, extent, members);
  std::vector<double> shares(members);
  for (std::size_t k = 0; k < members; ++k) shares[k] = static_cast<double>(range_of(k).size());
  return shared_out(new_axis, extent, shares);
}

bool Partition::is_balanced() const {
  if (kind != Kind::Block) return false;
  const std::int64_t share = bounds.back() / (std::ssize(bounds) - 1);
  for (std::size_t k = 0; k + 1 < bounds.size(); ++k)
    if (range_of(k).size() - share > share / 2) return false;
  return true;
}

std::optional<Box> Partition::owned(const Shape& shape, std::size_t some_member) const {
  if (kind == Kind::Single ? some_member != member : kind == Kind::Block && range_of(some_member).is_empty())
    return std::nullopt;
  return kind == Kind::Block ? Box(shape).with(axis, range_of(some_member)) : Box(shape);
}

std::optional<Box> Partition::held(const Shape& shape, std::size_t some_member) const {
  std::optional<Box> box = owned(shape, some_member);
  if (!box || halo == 0) return box;
  Range& range = (*box)[axis];
  range = {range.begin - std::min(halo, range.begin), range.end + std::min(halo, bounds.back() - range.end)};
  return box;
}

Distribution Partition::described() const {
  if (kind == Kind::Single) return Distribution::single(member);
  if (kind != Kind::Block) return Distribution::copy();
  std::vector<double> lengths(bounds.size() - 1);
  for (std::size_t k = 0; k < lengths.size(); ++k) lengths[k] = static_cast<double>(range_of(k).size());
  return Distribution::block(std::move(lengths), axis).with_halo(halo);
}

}  // namespace skel::split

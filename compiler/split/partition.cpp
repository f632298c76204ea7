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

Partition Partition::fair(int axis, std::int64_t extent, Strengths strengths) {
  const std::int64_t strength = std::accumulate(strengths.begin(), strengths.end(), 0);
  const bool is_equal = extent / strength < granule;
  const std::int64_t shares = is_equal ? std::ssize(strengths) : strength;
  const std::int64_t unit = extent / shares >= granule * granule ? granule : 1;
  const std::int64_t units = ceil_divide(extent, unit);
  std::vector<std::int64_t> bounds;
  for (std::int64_t before = 0; const int own : strengths) {
    bounds.push_back(unit * (units / shares * before + std::min(before, units % shares)));
    before += is_equal ? 1 : own;
  }
  bounds.push_back(extent);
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

Partition Partition::usual(const Shape& shape, Strengths strengths) {
  const Extent* chosen = std::ranges::find_if(
      shape, [&](Extent extent) { return extent.hint() >= long_block * std::ssize(strengths); });
  if (chosen == shape.end()) chosen = std::ranges::max_element(shape, {}, &Extent::hint);
  if (chosen == shape.end() || chosen->hint() == 1) return copy();
  return fair(static_cast<int>(chosen - shape.begin()), chosen->hint(), strengths);
}

std::size_t Partition::owner_of(std::int64_t position) const {
  return std::ranges::upper_bound(bounds, position) - bounds.begin() - 1;
}

Partition Partition::rescaled(int new_axis, std::int64_t extent, Strengths strengths) const {
  const std::size_t members = strengths.size();
  if (extent == bounds.back()) return block(new_axis, bounds);
  if (bounds == fair(axis, bounds.back(), strengths).bounds) return fair(new_axis, extent, strengths);
  std::vector<double> shares(members);
  for (std::size_t k = 0; k < members; ++k) shares[k] = static_cast<double>(range_of(k).size());
  return shared_out(new_axis, extent, shares);
}

bool Partition::is_balanced(Strengths strengths) const {
  if (kind != Kind::Block) return false;
  const Partition ideal = fair(axis, bounds.back(), strengths);
  for (std::size_t k = 0; k < strengths.size(); ++k)
    if (const std::int64_t share = ideal.range_of(k).size();
        std::abs(range_of(k).size() - share) > share / 2 || share == 0)
      return false;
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

#include <limits>

#include "compiler/api/binning.hpp"
#include "compiler/api/checks.hpp"
#include "compiler/api/indices.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "skel/irregular.hpp"

namespace skel::detail::untyped {
namespace {

using api::Elements;

/// Counts in the narrowest type that cannot overflow. An index that is out of range is dropped.
Elements count_into(Extent bins, const Elements& index) {
  const Extent size = index.shape()[0];
  const bool is_small = !size.is_symbolic() && size <= std::numeric_limits<std::uint32_t>::max();
  const ScalarType type = is_small ? ScalarType::U32 : ScalarType::U64;
  runtime::Device& device = *index.handle()->device;
  return graph::scatter(graph::Reducer::Sum, index.handle(), graph::constant(type, 1, {size}, device),
                        graph::constant(type, 0, {bins}, device));
}

}  // namespace

Handle histogram(const Argument& x, Extent bins, Number low, Number high) {
  if (bins < 1) api::fail<ShapeError>("histogram", "needs at least one bin, not {}", bins.hint());
  api::checked_bytes("histogram", {bins}, ScalarType::I64);
  return count_into(bins, api::bin_of(Elements(api::flattened(x.handle())).widened(), bins, low, high))
      .as(ScalarType::I64)
      .handle();
}

Handle bincount(const Argument& x, Extent bins) {
  api::checked_bytes("bincount", {bins}, ScalarType::I64);
  const Elements values = api::flattened(x.handle());
  const Elements index = values.as(api::position_type(bins));
  if (api::is_surely_inside(*x, bins)) return count_into(bins, index).as(ScalarType::I64).handle();
  // Bad indices go to one more bin, so that finding them takes no second pass.
  const Elements counts =
      count_into(bins + 1, select(api::is_outside(values, bins), index.like(bins), index));
  api::View good;
  good.add_axis(0, bins);
  api::View bad;
  bad.axes[0].offset = bins;
  return graph::check(Elements(good.of(counts.handle())).as(ScalarType::I64).handle(),
                      (Elements(bad.of(counts.handle())) > 0).handle());
}

}  // namespace skel::detail::untyped

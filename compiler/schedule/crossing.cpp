#include "compiler/schedule/crossing.hpp"

#include "compiler/symbolic/analysis.hpp"

namespace skel::schedule {
namespace {

constexpr int longest_short_row = 64;
/// Fewer take less time than a launch, in any order.
constexpr int fewest_points = 1 << 15;

}  // namespace

Crossing find_crossing(const fusion::Kernel& kernel, symbolic::Facts& facts) {
  const int across = static_cast<int>(kernel.extents(false).size()) - 1;
  const int along = static_cast<int>(kernel.axes.size()) - 1;
  if (across < 0 || across == along) return Crossing::None;
  // A broadcast array is small, and is read from the cache in any order.
  const auto is_consecutive = [](Expr index, int axis, int other) {
    return stride(index, axis) == Expr(1) && stride(index, other) != Expr(0);
  };
  const auto lean = [&](Expr index) {
    return int{is_consecutive(index, along, across)} - int{is_consecutive(index, across, along)};
  };
  int loads = 0;
  for (const fusion::TermId id : body_terms(kernel, fusion::Reach::Ever))
    if (kernel[id].kind == fusion::TermKind::Load) loads += lean(kernel[id].index);
  int stores = 0;
  for (const fusion::Store& store : kernel.stores) stores += lean(store.index);
  if (loads * stores >= 0 || !facts.prefers(less(longest_short_row, kernel.axes.back().extent) *
                                            less(fewest_points - 1, product(kernel.extents()))))
    return Crossing::None;
  return loads > 0 ? Crossing::LoadsAlong : Crossing::StoresAlong;
}

}  // namespace skel::schedule

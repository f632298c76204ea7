#include "compiler/schedule/series.hpp"

#include <algorithm>

#include "compiler/schedule/stages.hpp"

namespace skel::schedule {
namespace {

using fusion::ChainLayout;

struct Likeness {
  std::span<const Stage> stages;
  const ChainLayout& layout;
  const std::map<NodeId, int>& window_starts;
  symbolic::Algebra& algebra;

  std::vector<Expr> numbers_of(std::size_t k) const {
    const ChainLayout::Place& place = layout.places[k];
    std::vector<Expr> numbers = join(
        stages[k].kernel.extents(),
        {place.lead, place.indent, place.rows.low, place.rows.high, place.columns.low, place.columns.high});
    for (const fusion::Store& store : stages[k].kernel.stores)
      numbers.emplace_back(window_starts.at(store.array));
    for (const fusion::Tap& tap : stages[k].taps)
      numbers.insert(numbers.end(), {window_starts.at(tap.array), layout.age(k, tap.array, 0),
                                     layout.offset(k, tap.array, 0)});
    return numbers;
  }

  bool are_alike(const Stage& a, const Stage& b) const {
    const auto are_deep_alike = [&](NodeId x, NodeId y) {
      return layout.windows.at(x).depth == layout.windows.at(y).depth;
    };
    const auto terms_match = [](const fusion::Term& x, const fusion::Term& y) {
      return x.kind == fusion::TermKind::Scalar ? y.kind == x.kind && y.type == x.type : x == y;
    };
    const auto taps_match = [&](const fusion::Tap& x, const fusion::Tap& y) {
      return x.term == y.term && x.row == y.row && x.column == y.column && are_deep_alike(x.array, y.array);
    };
    const auto stores_match = [&](const fusion::Store& x, const fusion::Store& y) {
      return x.value == y.value && are_deep_alike(x.array, y.array);
    };
    return a.written.empty() && b.written.empty() && !a.taps.empty() && a.periodic == b.periodic &&
           std::ranges::equal(a.kernel.terms, b.kernel.terms, terms_match) &&
           std::ranges::equal(a.taps, b.taps, taps_match) &&
           std::ranges::equal(a.kernel.stores, b.kernel.stores, stores_match) &&
           regular_bounds(a, algebra) == regular_bounds(b, algebra);
  }

  bool continues(const Series& series, std::size_t k) const {
    const Stage& model = stages[series.first];
    if (!are_alike(lengthened(model, row_count(stages[k]) - row_count(model)), stages[k])) return false;
    const std::vector<Expr> first = numbers_of(series.first);
    const std::vector<Expr> second = numbers_of(series.first + 1);
    std::vector<Expr> expected(first.size());
    std::ranges::transform(first, second, expected.begin(),
                           [&](Expr a, Expr b) { return a + (b - a) * series.length; });
    return numbers_of(k) == expected;
  }
};

}  // namespace

std::vector<Series> find_series(std::span<const Stage> stages, const ChainLayout& layout,
                                const std::map<NodeId, int>& window_starts, symbolic::Algebra& algebra) {
  const Likeness likeness{stages, layout, window_starts, algebra};
  std::vector<Series> all;
  for (std::size_t k = 0; k < stages.size(); ++k) {
    if (!all.empty() && likeness.continues(all.back(), k))
      ++all.back().length;
    else
      all.push_back({k});
  }
  return all;
}

}  // namespace skel::schedule

#include "compiler/schedule/gpu_shared_reads.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/schedule/bundle.hpp"

namespace skel::schedule {
namespace {

constexpr int steps_at_once = 4;

/// Of the values that a lane stages for all results, or holds for each of its own.
constexpr int most_bytes = 64;
/// The lanes also exchange their parts in it.
constexpr int shared_bytes = 32 << 10;

}  // namespace

SharedTerms find_staged_terms(const Kernel& kernel, const Context& context, int lanes) {
  // OpenCL has only the whole group's barrier, which costs more than staging gains.
  if (context.target.backend != runtime::Backend::Cuda) return {};
  // The first values are fetched whatever the length.
  if (!context.facts.holds(less(0, product(kernel.extents(true))))) return {};
  return find_shared_terms(kernel,
                           std::min(most_bytes, shared_bytes / lanes - part_bytes(kernel, context) - 1));
}

SharedReadsLane::SharedReadsLane(Emitter& emitter, const Kernel& kernel, const Monoid& monoid,
                                 const SharedTerms& terms, std::vector<Coordinates> rows, Expr begin)
    : emitter_(emitter),
      kernel_(kernel),
      monoid_(monoid),
      terms_(terms),
      rows_(std::move(rows)),
      ahead_(TupleArray::variable(emitter, fetch(begin))) {
  for (const Coordinates& row : rows_)
    own_.push_back(Point(emitter, kernel, join(row, {0})).values(terms.own));
  // Values of one type share an array, and so an address register.
  std::map<ScalarType, std::vector<std::size_t>> by_type;
  for (std::size_t k = 0; k < terms.shared.size(); ++k) by_type[kernel[terms.shared[k]].type].push_back(k);
  for (const auto& [type, numbers] : by_type) {
    const TupleArray array(emitter, {emitter.shared(type, std::ssize(numbers) * emitter.group_size())});
    for (int first = 0; const std::size_t number : numbers)
      staged_.push_back({number, array, std::exchange(first, first + emitter.group_size())});
  }
}

/// Lanes beyond the end repeat the last position, so that no load waits behind a branch.
Tuple SharedReadsLane::fetch(Expr first) const {
  const Expr position = emitter_.lesser(first + emitter_.lane(), kernel_.axes.back().extent - 1);
  return Point(emitter_, kernel_, join(rows_.front(), {position})).values(terms_.shared);
}

void SharedReadsLane::add(Expr begin, Expr end, std::span<const TupleArray> parts) {
  const int rows = static_cast<int>(rows_.size());
  const int count = bundle_count(kernel_, rows, rows * steps_at_once);
  const bool are_whole = emitter_.context().facts.holds(equal(kernel_.axes.back().extent % count, 0));
  const Expr warp_begin = emitter_.bind(emitter_.lower(emitter_.lane()) & -ir::warp_size);
  emitter_.count(begin, end, emitter_.group_size(), [&](Expr first) {
    const Tuple values = ahead_.get();
    for (const auto& [number, array, offset] : staged_) array.set({values[number]}, offset + emitter_.lane());
    emitter_.warp_barrier();
    ahead_.set(fetch(first + emitter_.group_size()));
    const Expr warp_end = emitter_.lesser(warp_begin + ir::warp_size, end - first);
    emitter_.count(warp_begin, warp_end - count + 1, count,
                   [&](Expr slot) { take_steps(first, slot, count, parts); });
    if (!are_whole) {
      const Value rest = max(emitter_.lower(warp_end) & -count, emitter_.lower(warp_begin));
      emitter_.count(emitter_.bind(rest), warp_end, 1, [&](Expr slot) { take_steps(first, slot, 1, parts); });
    }
    emitter_.warp_barrier();
  });
}

void SharedReadsLane::take_steps(Expr first, Expr slot, int count, std::span<const TupleArray> parts) {
  std::vector<Tuple> shared(count, Tuple(staged_.size()));
  for (const auto& [number, array, offset] : staged_) {
    const int width = std::min(count, widest_access / size_of(kernel_[terms_.shared[number]].type));
    for (int step = 0; step < count;)
      for (const Tuple& one : array.get_vector(offset + slot + step, width))
        shared[step++][number] = one.front();
  }
  std::vector<Monoid::Run> runs;
  for (const TupleArray& part : parts) runs.emplace_back(monoid_, part.get());
  for (int step = 0; step < count; ++step) {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      Point point(emitter_, kernel_, join(rows_[row], {first + slot + step}));
      for (std::size_t k = 0; k < terms_.own.size(); ++k) point.provide(terms_.own[k], own_[row][k]);
      for (std::size_t k = 0; k < terms_.shared.size(); ++k) point.provide(terms_.shared[k], shared[step][k]);
      runs[row].add(point);
    }
  }
  for (std::size_t row = 0; row < rows_.size(); ++row) parts[row].set(runs[row].part());
}

}  // namespace skel::schedule

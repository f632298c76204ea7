#include "compiler/split/sample_sort.hpp"

#include <limits>

#include "compiler/graph/record.hpp"
#include "compiler/split/host.hpp"
#include "compiler/split/nodes.hpp"

namespace skel::split {
namespace {

using graph::Reducer;

/// For each member. A block of the result is off by at most one part in this many.
constexpr std::int64_t oversampling = 64;

/// An `int64_t` in the order of the sort.
Handle key_of(const Handle& x) {
  if (x->type == ScalarType::U64)
    return cast(apply(Op::Xor, {x, like(x, std::numeric_limits<std::int64_t>::min())}), ScalarType::I64);
  if (!is_float(x->type)) return cast(x, ScalarType::I64);
  const ScalarType integer = scalar_type(TypeClass::Signed, size_of(x->type));
  const Handle magnitude = cast(cast(apply(Op::Abs, {x}), integer, Op::BitCast), ScalarType::I64);
  const Handle key =
      apply(Op::Select, {apply(Op::Less, {x, like(x, 0)}), apply(Op::Neg, {magnitude}), magnitude});
  return apply(Op::Select, {apply(Op::IsNan, {x}), like(key, std::numeric_limits<std::int64_t>::max()), key});
}

Handle take(const Handle& x, const Handle& index) {
  return graph::gather(x, index->shape, std::array{graph::no_axis}, {&index, 1});
}

/// An element of a member's sorted block. They compare in the order of the result.
struct Sample {
  std::int64_t key;
  std::size_t member;
  std::int64_t position;

  auto operator<=>(const Sample&) const = default;
};

class SampleSort {
 public:
  SampleSort(Members& members, const Step& step)
      : members_(members),
        step_(step),
        count_(members.size()),
        gives_positions_(step->reducer == Reducer::ArgMin),
        stride_(std::max<std::int64_t>(
            step.source.bounds.back() / (oversampling * static_cast<std::int64_t>(count_ * count_)), 1)),
        columns_(count_) {}

  SharedParts run(std::vector<Handle> blocks) {
    sort_blocks(std::move(blocks));
    if (members_.is_rehearsal()) {
      members_.note(
          [] { return "  transfer: samples, and then a sorted run from each member to each other"; });
      return result(step_.source);
    }
    if (step_.is_fallible && is_spoiled(members_.group(), keys())) return spoiled();
    const std::vector<std::int64_t> cuts = find_cuts(choose_splitters());
    const Partition partition = send_runs(cuts);
    update([&](std::size_t, const std::vector<Handle>& own) {
      const Handle sorted = graph::sort(step_->reducer, own[0], 0);
      return std::vector{gives_positions_ ? cast(take(own[1], sorted), ScalarType::I64) : sorted};
    });
    return result(partition);
  }

 private:
  /// Replaces the columns of each member that has any.
  void update(const std::function<std::vector<Handle>(std::size_t, const std::vector<Handle>&)>& next) {
    for (std::size_t member = 0; member < count_; ++member)
      if (!columns_[member].empty()) columns_[member] = next(member, columns_[member]);
    members_.compute(columns_);
  }

  ScalarType position_type() const {
    return step_.source.bounds.back() <= std::numeric_limits<std::int32_t>::max() ? ScalarType::I32
                                                                                  : ScalarType::I64;
  }

  std::vector<Handle> keys() const {
    std::vector<Handle> nodes(count_);
    for (std::size_t member = 0; member < count_; ++member)
      if (!columns_[member].empty()) nodes[member] = columns_[member].front();
    return nodes;
  }

  void sort_blocks(std::vector<Handle> blocks) {
    for (std::size_t member = 0; member < count_; ++member)
      if (const Handle block = std::move(blocks[member]))
        columns_[member] = {graph::reshape(block, {element_count(*block)})};
    update([&](std::size_t member, const std::vector<Handle>& own) {
      const Handle sorted = graph::sort(step_->reducer, own[0], 0);
      if (!gives_positions_) return std::vector{sorted};
      return std::vector{
          take(own[0], sorted),
          cast(apply(Op::Add, {sorted, like(sorted, step_.source.bounds[member])}), position_type())};
    });
  }

  std::int64_t sample_count(std::size_t member) const {
    return ceil_divide(step_.source.range_of(member).size(), stride_);
  }

  /// The first element of each block of the result but the first.
  std::vector<Sample> choose_splitters() {
    std::int64_t width = 0;
    for (std::size_t member = 0; member < count_; ++member) width = std::max(width, sample_count(member));
    const std::vector<std::int64_t> found =
        members_.poll(keys(), width, [&](std::size_t member, const Handle& sorted) {
          const graph::AxisMap strided{.axis = 0, .step = stride_};
          return key_of(graph::view(sorted, {sample_count(member)}, {&strided, 1}));
        });
    std::vector<Sample> samples;
    for (std::size_t member = 0; member < count_; ++member)
      for (std::int64_t k = 0; k < sample_count(member); ++k)
        samples.push_back({found[member * width + k], member, k * stride_});
    std::ranges::sort(samples);
    samples.push_back({std::numeric_limits<std::int64_t>::max(), count_, 0});
    std::vector<Sample> splitters;
    for (std::size_t member = 1; member < count_; ++member) {
      const std::int64_t first = step_.source.bounds[member];
      splitters.push_back(first == step_.source.bounds.back() ? samples.back() : samples[first / stride_]);
    }
    return splitters;
  }

  /// For each member, the `count_ + 1` bounds of its runs.
  std::vector<std::int64_t> find_cuts(const std::vector<Sample>& splitters) {
    const std::vector<std::int64_t> before =
        members_.poll(keys(), count_ - 1, [&](std::size_t member, const Handle& sorted) {
          const Handle key = key_of(sorted);
          std::vector<Handle> counts;
          for (const Sample& splitter : splitters) {
            const Op precedes = member < splitter.member ? Op::LessEqual : Op::Less;
            const Handle is_before = apply(precedes, {key, like(key, splitter.key)});
            counts.push_back(graph::reduce(Reducer::Sum, cast(is_before, ScalarType::I64), 1));
          }
          return graph::concat(counts, 0);
        });
    std::vector<std::int64_t> cuts;
    for (std::size_t member = 0; member < count_; ++member) {
      cuts.push_back(0);
      for (std::size_t k = 0; k + 1 < count_; ++k)
        cuts.push_back(splitters[k].member == member ? splitters[k].position
                                                     : before[member * (count_ - 1) + k]);
      cuts.push_back(step_.source.range_of(member).size());
    }
    return cuts;
  }

  Partition send_runs(const std::vector<std::int64_t>& cuts) {
    const auto run_of = [&](std::size_t from, std::size_t to) {
      return Range{cuts[from * (count_ + 1) + to], cuts[from * (count_ + 1) + to + 1]};
    };
    std::vector<std::int64_t> bounds(count_ + 1);
    for (std::size_t to = 0; to < count_; ++to)
      for (std::size_t from = 0; from < count_; ++from) bounds[to + 1] += run_of(from, to).end;
    Partition partition = Partition::block(step_.source.axis, std::move(bounds));

    std::vector<ScalarType> types{step_->operands[0]->type};
    if (gives_positions_) types.push_back(position_type());
    Graphs received(count_);
    std::vector<runtime::MemberCopy> copies;
    members_.together([&] {
      for (std::size_t to = 0; to < count_; ++to) {
        const std::int64_t length = partition.range_of(to).size();
        for (std::size_t column = 0; length > 0 && column < types.size(); ++column) {
          const std::size_t unit = size_of(types[column]);
          const runtime::Buffer buffer = members_.allocate(to, length * unit);
          if (runtime::Device* device = members_.device(to))
            received[to].push_back(graph::stored(types[column], {length}, *device, buffer));
          for (std::size_t from = 0, filled = 0; from < count_; filled += run_of(from++, to).size() * unit) {
            const Range run = run_of(from, to);
            if (run.is_empty()) continue;
            const Handle sorted = columns_[from].empty() ? Handle() : columns_[from][column];
            copies.push_back({from,
                              memory_of(sorted).values,
                              to,
                              buffer,
                              {.length = run.size() * unit, .from = {run.begin * unit}, .to = {filled}}});
          }
        }
      }
    });
    members_.exchange(copies);
    columns_ = std::move(received);
    return partition;
  }

  SharedParts spoiled() {
    update([&](std::size_t, const std::vector<Handle>& own) {
      return std::vector{graph::check(graph::constant(step_->type, 0, own[0]->shape, *own[0]->device),
                                      graph::constant(ScalarType::Bool, 1, {}, *own[0]->device))};
    });
    return result(step_.source, true);
  }

  SharedParts result(const Partition& partition, bool is_spoiled = false) const {
    std::vector<Handle> nodes(count_);
    for (std::size_t member = 0; member < count_; ++member) {
      if (columns_[member].empty()) continue;
      const Handle& row = columns_[member].back();
      Memory memory = memory_of(row);
      nodes[member] = graph::stored(row->type, partition.owned(step_->shape, member)->shape(), *row->device,
                                    std::move(memory.values));
      if (is_spoiled) nodes[member]->status = std::move(memory.status);
    }
    return members_.parts(partition, std::move(nodes), is_spoiled);
  }

  Members& members_;
  const Step& step_;
  std::size_t count_;
  bool gives_positions_;
  /// Between samples.
  std::int64_t stride_;
  /// Each member's keys, and then their positions if those are wanted.
  Graphs columns_;
};

}  // namespace

SharedParts sample_sort(Members& members, const Step& step, std::vector<Handle> blocks) {
  return SampleSort(members, step).run(std::move(blocks));
}

}  // namespace skel::split

#include "compiler/schedule/scatters.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "compiler/schedule/sweep.hpp"

namespace skel::schedule {
namespace {

using fusion::Scatter;
using program::Reducer;

/// A GPU has as many banks. On the CPU a few suffice to overlap one element's updates.
constexpr int most_gpu_copies = 32;
constexpr int most_cpu_copies = 4;
/// A group takes this many points for each element that it must merge.
constexpr int points_per_element = 8;
/// Fewer points than this are over before private targets could be cleared.
constexpr int fewest_points = 1024;
/// The sizes of private targets are these fractions of the shared memory, so that there are few kernels.
constexpr std::array fractions{16, 4, 1};

ir::Opcode atomic_for(Reducer reducer) {
  if (reducer == Reducer::Sum) return ir::Opcode::AtomicAdd;
  return reducer == Reducer::Min ? ir::Opcode::AtomicMin : ir::Opcode::AtomicMax;
}

Value combine(Reducer reducer, Value a, Value b) {
  if (reducer == Reducer::Sum) return a + b;
  return reducer == Reducer::Min ? min(a, b) : max(a, b);
}

/// That of a float sum is -0, which alone leaves both zeros as they are.
Value identity_of(ir::Builder& builder, Reducer reducer, ScalarType type) {
  return with_type(type, [&]<class T>(T) {
    if (reducer == Reducer::Sum) return builder.constant(type, static_cast<T>(-0.0));
    return builder.constant(
        type, reducer == Reducer::Min ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest());
  });
}

Value bits_of(Value value) { return bit_cast(unsigned_like(value.type()), value); }

struct Destination {
  Destination(Point& point, const Scatter& scatter) {
    Emitter& emitter = point.emitter();
    const Context& context = emitter.context();
    const Value row = point.value(scatter.row);
    // As unsigned numbers, negative rows are too large.
    const bool is_narrow = size_of(row.type()) <= 4 && context.facts.holds(context.has_narrow_indices);
    const ScalarType type = is_narrow ? ScalarType::U32 : ScalarType::U64;
    exists = convert(type, row) < convert(type, emitter.lower(scatter.rows));
    element = emitter.as_index(row) * scatter.pitch + point.at(scatter.column);
  }

  Value exists;
  Expr element;
};

void update_array(Emitter& emitter, const Scatter& scatter, Expr element, Value value) {
  if (scatter.reducer == Reducer::Place) return emitter.write(emitter.output(scatter.array), element, value);
  emitter.atomic(atomic_for(scatter.reducer),
                 emitter.buffer(scatter.array, ir::Space::Exchange, value.type()), emitter.lower(element),
                 value);
}

bool runs_along_rows(const Kernel& kernel, const Scatter& scatter, symbolic::Facts& facts) {
  return !kernel.axes.empty() && stride(scatter.column, std::ssize(kernel.axes) - 1) == Expr(1) &&
         facts.holds(less(Sweep::shortest_row - 1, kernel.axes.back().extent));
}

}  // namespace

void scatter_directly(Point& point, const Scatter& scatter, std::optional<Value> is_wanted) {
  const Value value = point.value(scatter.value);
  const Destination destination(point, scatter);
  point.emitter().when(is_wanted ? *is_wanted & destination.exists : destination.exists,
                       [&] { update_array(point.emitter(), scatter, destination.element, value); });
}

PrivateTarget::PrivateTarget(Emitter& emitter, const Kernel& kernel, const Scatter& scatter, int capacity)
    : emitter_(&emitter),
      scatter_(&scatter),
      is_cpu_(emitter.context().target.backend == runtime::Backend::Cpu),
      is_consecutive_(is_cpu_ && runs_along_rows(kernel, scatter, emitter.context().facts)),
      identity_(identity_of(emitter, scatter.reducer, kernel[scatter.value].type)),
      memory_(emitter.shared(identity_.type(), capacity + (is_cpu_ ? most_cpu_copies : 0))) {
  const int most = is_consecutive_ ? 1 : is_cpu_ ? most_cpu_copies : most_gpu_copies;
  for (int count = 2; count <= most; count *= 2)
    copies_ = max(copies_, count * less(size(), capacity / count + 1));
  for_each((size() + (is_cpu_ ? 1 : 0)) * copies_,
           [&](Expr slot) { emitter.write(memory_, slot, identity_); });
}

/// On a GPU each copy keeps to its own banks. On the CPU each ends with a spare element for dropped rows, so
/// that no lane is masked.
Expr PrivateTarget::slot(Expr element, Expr copy) const {
  return is_cpu_ ? copy * (size() + 1) + element : element * copies_ + copy;
}

void PrivateTarget::for_each(Expr count, const std::function<void(Expr)>& body) const {
  emitter_->count(0, count, emitter_->group_size(), [&](Expr first) {
    const Expr position = first + emitter_->lane();
    emitter_->when(emitter_->below(position, count), [&] { body(position); });
  });
}

void PrivateTarget::update(Point& point) const {
  Emitter& emitter = *emitter_;
  const Value value = point.value(scatter_->value);
  const Destination destination(point, *scatter_);
  const Expr copy = emitter.bind(emitter.lower(emitter.lane()) & emitter.lower(copies_ - 1));
  const auto update_slot = [&](Expr element) {
    const Expr place = slot(element, copy);
    if (is_consecutive_)
      emitter.write(memory_, place, combine(scatter_->reducer, emitter.read(memory_, place), value));
    else
      emitter.atomic(atomic_for(scatter_->reducer), memory_, emitter.lower(place), value);
  };
  if (is_cpu_ && !is_consecutive_)
    update_slot(
        emitter.bind(select(destination.exists, emitter.lower(destination.element), emitter.lower(size()))));
  else
    emitter.when(destination.exists, [&] { update_slot(destination.element); });
}

void PrivateTarget::merge() const {
  Emitter& emitter = *emitter_;
  for_each(size(), [&](Expr element) {
    const ir::Variable total(identity_);
    emitter.count(0, copies_, 1, [&](Expr turn) {
      // Starting from different copies puts a GPU's lanes on different banks.
      const Expr copy =
          is_cpu_ ? turn : emitter.bind(emitter.lower(turn + element) & emitter.lower(copies_ - 1));
      total.set(combine(scatter_->reducer, total.get(), emitter.read(memory_, slot(element, copy))));
    });
    emitter.when(not_equal(bits_of(total.get()), bits_of(identity_)),
                 [&] { update_array(emitter, *scatter_, element, total.get()); });
  });
}

Scatters::Scatters(Emitter& emitter, const Kernel& kernel, int shared_bytes) : emitter_(emitter) {
  const Expr points = product(kernel.extents());
  // The largest size leaves room for a smaller target or two.
  const int largest = static_cast<int>(std::bit_floor<unsigned>(shared_bytes));
  const auto claim = [&](const Scatter& scatter) {
    if (scatter.reducer == Reducer::Place) return 0;
    const Expr size = scatter.rows * scatter.pitch;
    const Expr repays = less(max(size * points_per_element, fewest_points), points);
    // A lone target takes all the room, for its copies.
    for (const int fraction : std::span(fractions).last(kernel.scatters.size() == 1 ? 1 : fractions.size())) {
      const int bytes = largest / fraction;
      const int capacity = bytes / size_of(kernel[scatter.value].type);
      if (bytes > shared_bytes || !emitter.context().facts.holds(less(size, capacity + 1) * repays)) continue;
      shared_bytes -= bytes;
      return capacity;
    }
    return 0;
  };
  for (const Scatter& scatter : kernel.scatters) {
    if (const int capacity = claim(scatter))
      private_.emplace_back(emitter, kernel, scatter, capacity);
    else
      direct_.push_back(&scatter);
  }
  if (!private_.empty()) emitter.barrier();
}

Expr Scatters::least_share() const {
  Expr points = 0;
  for (const PrivateTarget& target : private_) points = max(points, target.size() * points_per_element);
  return points;
}

std::string_view Scatters::description() const {
  if (!private_.empty()) return ", into private copies that each group merges once";
  const bool only_places =
      std::ranges::all_of(direct_, [](const Scatter* scatter) { return scatter->reducer == Reducer::Place; });
  return only_places ? "" : ", with atomics";
}

void Scatters::make(Point& point) const {
  for (const PrivateTarget& target : private_) target.update(point);
  for (const Scatter* scatter : direct_) scatter_directly(point, *scatter);
}

void Scatters::finish() const {
  if (!private_.empty()) emitter_.barrier();
  for (const PrivateTarget& target : private_) target.merge();
}

}  // namespace skel::schedule

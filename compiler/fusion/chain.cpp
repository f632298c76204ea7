#include "compiler/fusion/chain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>

namespace skel::fusion {
namespace {

Interval hull(std::optional<Interval> a, Interval b) {
  return a ? Interval{std::min(a->low, b.low), std::max(a->high, b.high)} : b;
}

class Planner {
 public:
  Planner(std::span<const Stage> stages, int exchange_delay) : stages_(stages), delay_(exchange_delay) {
    layout_.places.resize(stages.size());
    std::map<NodeId, std::size_t> makers;
    for (std::size_t k = 0; k < stages.size(); ++k) {
      for (const Tap& tap : stages[k].taps)
        layout_.windows.insert({tap.array, {makers.at(tap.array), stages[k].kernel[tap.term].type}});
      for (const Store& store : stages[k].kernel.stores) makers[store.array] = k;
    }
  }

  ChainLayout run() {
    for (std::size_t k = stages_.size(); k-- > 0;) place_for_readers(k);
    // A branch that waited for a longer one would make the window before it deep.
    for (std::size_t k = 0; k < stages_.size(); ++k) hasten(k);
    measure();
    return std::move(layout_);
  }

 private:
  std::size_t maker_of(const Tap& tap) const { return layout_.windows.at(tap.array).stage; }

  /// How many rows the tapped stage must be ahead of its reader.
  int headway(std::size_t reader, const Tap& tap) const {
    const int offset = layout_.offset(reader, tap.array, 0);
    const bool is_in_place = tap.column.reach() + Interval{offset, offset} == Interval{};
    return tap.row.reach().high + (is_in_place ? 0 : delay_);
  }

  void place_for_readers(std::size_t k) {
    std::vector<std::pair<std::size_t, const Tap*>> reads;
    for (std::size_t reader = k + 1; reader < stages_.size(); ++reader)
      for (const Tap& tap : stages_[reader].taps)
        if (maker_of(tap) == k) reads.emplace_back(reader, &tap);
    if (reads.empty()) return;

    std::optional<Interval> rows;
    std::optional<Interval> columns;
    if (!stages_[k].written.empty()) rows = columns = Interval{};
    std::optional<Interval> indents;
    for (const auto& [reader, tap] : reads) {
      const ChainLayout::Place& place = layout_.places[reader];
      rows = hull(rows, place.rows + tap->row.reach());
      columns = hull(columns, place.columns + tap->column.reach());
      indents = hull(indents, tap->column.reach() + Interval{-place.indent, -place.indent});
    }
    ChainLayout::Place& own = layout_.places[k];
    own = {std::numeric_limits<int>::min(), -(indents->low + indents->high) / 2, *rows, *columns};
    for (const auto& [reader, tap] : reads)
      own.lead = std::max(own.lead, layout_.places[reader].lead + headway(reader, *tap));
  }

  void hasten(std::size_t k) {
    if (stages_[k].taps.empty()) return;
    int lead = std::numeric_limits<int>::max();
    for (const Tap& tap : stages_[k].taps)
      lead = std::min(lead, layout_.places[maker_of(tap)].lead - headway(k, tap));
    layout_.places[k].lead = lead;
  }

  void measure() {
    std::optional<Interval> strip;
    std::optional<Interval> steps;
    for (std::size_t k = 0; k < stages_.size(); ++k) {
      const ChainLayout::Place& place = layout_.places[k];
      strip = hull(strip, place.columns + Interval{place.indent, place.indent});
      steps = hull(steps, place.rows + Interval{-place.lead, -place.lead});
      for (const Tap& tap : stages_[k].taps) {
        int& depth = layout_.windows.at(tap.array).depth;
        depth = std::max(depth, layout_.age(k, tap.array, tap.row.reach().low) + 1);
      }
    }
    for (ChainLayout::Place& place : layout_.places) place.indent -= strip->low;
    layout_.halo = strip->high - strip->low;
    layout_.steps = *steps;
  }

  std::span<const Stage> stages_;
  int delay_;
  ChainLayout layout_;
};

std::string to_string(const Shift& shift) {
  std::string text = fmt::format("{:+}{}", shift.distance, shift.wraps ? " wrapping" : "");
  for (const auto& [position, length, distance] : shift.exceptions)
    text += fmt::format(" or {:+} at {}", distance, symbolic::to_string(position));
  return text;
}

}  // namespace

Interval Shift::reach() const {
  Interval reach{distance, distance};
  for (const Exception& exception : exceptions) reach = hull(reach, {exception.distance, exception.distance});
  return reach;
}

int ChainLayout::age(std::size_t reader, NodeId array, int distance) const {
  return places[windows.at(array).stage].lead - places[reader].lead - distance;
}

int ChainLayout::offset(std::size_t reader, NodeId array, int distance) const {
  return places[windows.at(array).stage].indent - places[reader].indent + distance;
}

ChainLayout lay_out(std::span<const Stage> stages, int exchange_delay) {
  return Planner(stages, exchange_delay).run();
}

int work_of(std::span<const Stage> stages) {
  int work = 0;
  for (const Stage& stage : stages) {
    work += stage.kernel.work();
    for (const Tap& tap : stage.taps)
      work += static_cast<int>(tap.row.exceptions.size() + tap.column.exceptions.size());
  }
  return work;
}

std::string to_string(const Chain& chain) {
  std::string text;
  for (const Stage& stage : chain.stages) {
    text += "stage " + to_string(stage.kernel);
    for (const Tap& tap : stage.taps)
      text += fmt::format("  tap t{} = %{}[{}, {}]\n", index_of(tap.term), index_of(tap.array),
                          to_string(tap.row), to_string(tap.column));
    for (const Store& store : stage.written) text += fmt::format("  write %{}\n", index_of(store.array));
  }
  return text;
}

}  // namespace skel::fusion

#include "compiler/skelc/examples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <ranges>

#include "skel/error.hpp"

namespace skel::skelc {
namespace {

using graph::Derivation;
using graph::Fit;
using Positions = std::vector<std::size_t>;
using Classes = std::vector<Positions>;

constexpr std::size_t further_count = 20'000;
/// Repairs are dear, so only this many further examples get one.
constexpr std::size_t most_repairs = 200;
/// No further example has an input with more elements than 2 to this power.
constexpr int largest_power = 30;

/// Positions whose extents a trace found equal.
Classes classes_of(const jit::Traced& traced) {
  Positions leaders(traced.example.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const Derivation& derivation = traced.derivation;
  const auto is_free = [&](Extent extent) { return extent.is_symbolic() && !derivation.origin_of(extent); };
  for (const Derivation::Pin& pin : derivation.pins) {
    const Derivation::Derived* test = derivation.origin_of(pin.extent);
    if (!test || test->op != detail::ExtentOp::Equal || pin.extent.hint() == 0) continue;
    if (!is_free(test->a) || !is_free(test->b)) continue;
    const std::size_t from = leaders[index_of(test->a.symbol()) - 1];
    const std::size_t to = leaders[index_of(test->b.symbol()) - 1];
    std::ranges::replace(leaders, from, to);
  }
  Classes classes(leaders.size());
  for (std::size_t position = 0; position < leaders.size(); ++position)
    classes[leaders[position]].push_back(position);
  std::erase(classes, Positions{});
  return classes;
}

void set(Example& example, const Positions& positions, std::int64_t extent) {
  for (const std::size_t position : positions) example[position] = extent;
}

/// Examples in which one class has moved so that one of a refused trace's last comparisons may go the other
/// way.
std::vector<Example> neighbours_of(const jit::Traced& traced) {
  std::vector<Example> neighbours;
  const Derivation& derivation = traced.derivation;
  const Classes classes = classes_of(traced);
  // A failed broadcast makes three comparisons.
  for (const Derivation::Pin& pin : derivation.pins | std::views::reverse | std::views::take(3)) {
    const Derivation::Derived* test = derivation.origin_of(pin.extent);
    if (!test) continue;
    const std::int64_t gap = test->b.hint() - test->a.hint();
    for (const Positions& positions : classes | std::views::reverse) {
      const std::int64_t now = traced.example[positions.front()];
      for (const std::int64_t extent :
           {now + gap, now - gap, now + gap + 1, now - gap + 1, test->a.hint(), test->b.hint()})
        if (extent > 1 && extent != now && extent < INT32_MAX)
          set(neighbours.emplace_back(traced.example), positions, extent);
    }
  }
  return neighbours;
}

class Chooser {
 public:
  Chooser(const Driver& driver, const Export& function) : driver_(driver), function_(function) {
    for (const auto& parameter : function.parameters) {
      extent_count_ += parameter.rank;
      largest_rank_ = std::max<int>(largest_rank_, parameter.rank);
      if (parameter.rank > 1) row_lengths_.push_back(extent_count_ - 1);
    }
  }

  Examples run(std::span<const Shapes> wanted) {
    Examples examples;
    for (const Shapes& shapes : wanted) {
      const Example& example = examples.required.emplace_back(joined(shapes));
      if (const Attempt attempt = trace(example); attempt.failure) give_up(attempt);
    }
    // Equal extents with many factors suit most functions.
    constexpr std::array<std::int64_t, 5> sides{0, 3'932'160, 1920, 240, 60};
    const Example guess(extent_count_, largest_rank_ < std::ssize(sides) ? sides[largest_rank_] : 12);
    const std::optional<Example> seed = repair(guess);
    if (!seed && wanted.empty()) give_up(trace(guess));
    if (seed) examples.required.push_back(*seed);

    const Attempt typical = trace(examples.required.back());
    examples.classes = classes_ = classes_of(typical.traced);
    add_common(examples.common);
    examples.depend_on_order = typical.traced.derivation.depends_on_order;
    add_further(examples.further, seed != guess);
    return examples;
  }

 private:
  Attempt trace(const Example& example) const { return driver_.trace(function_, example, Fit::Exact); }

  [[noreturn]] void give_up(const Attempt& attempt) const {
    report(Severity::Error, attempt.failure.value().place, attempt.failure.value().message);
    report(Severity::Note, function_.place,
           fmt::format("as skelc called '{}' with {}{}", function_.name,
                       describe(function_, attempt.traced.example),
                       attempt.failure.value().concerns_shapes ? "; --shapes gives it others" : ""));
    throw Reported();
  }

  Example joined(Shapes shapes) const {
    std::erase(shapes, Example{});
    std::vector<std::size_t> ranks;
    for (const auto& parameter : function_.parameters)
      if (parameter.rank > 0) ranks.push_back(parameter.rank);
    if (!std::ranges::equal(shapes, ranks, {}, &Example::size))
      throw ArgumentError(
          fmt::format("--shapes for {} must have shapes of rank {}", function_.name, fmt::join(ranks, ", ")));
    const auto extents = std::views::join(shapes);
    return {extents.begin(), extents.end()};
  }

  /// Changes the example step by step, each time to one that gets further through the function.
  std::optional<Example> repair(const Example& example) const {
    Attempt best = trace(example);
    for (std::size_t step = 0; best.failure && step <= 2 * extent_count_; ++step) {
      const std::size_t progress = best.traced.derivation.pins.size();
      for (const Example& neighbour : neighbours_of(best.traced)) {
        Attempt attempt = trace(neighbour);
        if (!attempt.failure) return neighbour;
        if (attempt.traced.derivation.pins.size() > best.traced.derivation.pins.size())
          best = std::move(attempt);
      }
      if (best.traced.derivation.pins.size() == progress) break;
    }
    return best.failure ? std::nullopt : std::optional(best.traced.example);
  }

  /// Large and small, aligned and odd, and with the short rows of colours and coordinates.
  void add_common(std::vector<Example>& examples) const {
    for (const std::int64_t short_row : {0, 3, 4, 1, 2}) {
      if (short_row != 0 && row_lengths_.empty()) break;
      for (const int power : {24, 20, 16, 12}) {
        for (const std::int64_t offset : {0, 1}) {
          const int long_axes = std::max(largest_rank_ - (short_row != 0 ? 1 : 0), 1);
          Example example(extent_count_, (std::int64_t{1} << std::max(power / long_axes, 3)) + offset);
          for (const Positions& positions : classes_)
            if (short_row != 0 && std::ranges::find_first_of(positions, row_lengths_) != positions.end())
              set(example, positions, short_row);
          if (std::optional<Example> repaired = repair(example)) examples.push_back(std::move(*repaired));
        }
      }
    }
  }

  /// Extents of every order of magnitude, and multiples of every small power of two.
  void add_further(std::vector<Example>& examples, bool may_need_repair) const {
    std::mt19937_64 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run must write the same bytes.
    for (std::size_t tries = 0; tries < further_count; ++tries) {
      Example example(extent_count_);
      for (const Positions& positions : classes_) {
        const std::int64_t magnitude = std::int64_t{1} << (random() % (largest_power / (1 + random() % 2)));
        const std::int64_t extent = magnitude + static_cast<std::int64_t>(random() % magnitude);
        const std::int64_t multiple = std::min(std::int64_t{1} << (random() % 4), magnitude);
        set(example, positions, extent / multiple * multiple);
      }
      if (is_too_large(example)) continue;
      examples.push_back(may_need_repair && tries < most_repairs ? repair(example).value_or(example)
                                                                 : example);
    }
  }

  bool is_too_large(const Example& example) const {
    auto extent = example.begin();
    return std::ranges::any_of(function_.parameters, [&](const auto& parameter) {
      double elements = 1;
      for (int axis = 0; axis < parameter.rank; ++axis) elements *= static_cast<double>(*extent++);
      return elements > std::exp2(largest_power);
    });
  }

  const Driver& driver_;
  const Export& function_;
  std::size_t extent_count_ = 0;
  int largest_rank_ = 0;
  /// The positions of the last extents of inputs with several.
  Positions row_lengths_;
  Classes classes_;
};

}  // namespace

Examples choose_examples(const Driver& driver, const Export& function, std::span<const Shapes> wanted) {
  return Chooser(driver, function).run(wanted);
}

std::string describe(const Export& function, const Example& example) {
  std::vector<std::string> inputs;
  for (auto extent = example.begin(); const auto& parameter : function.parameters) {
    inputs.push_back(
        fmt::format("{} {{{}}}", parameter.name, fmt::join(extent, extent + parameter.rank, ", ")));
    extent += parameter.rank;
  }
  return inputs.empty() ? "no inputs" : fmt::to_string(fmt::join(inputs, " and "));
}

}  // namespace skel::skelc

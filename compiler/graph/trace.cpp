#include "compiler/graph/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "skel/error.hpp"

namespace skel::graph {
namespace {

using detail::ExtentOp;

thread_local Trace* active_trace = nullptr;

std::optional<std::int64_t> compute(ExtentOp op, std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  switch (op) {
    case ExtentOp::Add: return __builtin_add_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case ExtentOp::Sub: return __builtin_sub_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case ExtentOp::Mul: return __builtin_mul_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case ExtentOp::Div:
    case ExtentOp::Mod:
      if (b == 0 || (b == -1 && a == std::numeric_limits<std::int64_t>::min())) return std::nullopt;
      return op == ExtentOp::Div ? a / b : a % b;
    case ExtentOp::Min: return std::min(a, b);
    case ExtentOp::Max: return std::max(a, b);
    case ExtentOp::Equal: return a == b;
    case ExtentOp::Less: break;
  }
  return a < b;
}

}  // namespace

Trace::Preference::Preference() {
  if (active_trace) ++active_trace->preferences_;
}

Trace::Preference::~Preference() {
  if (active_trace) --active_trace->preferences_;
}

Trace::Trace(Derivation& derivation, Fit fit, bool is_for_gpu, const Line& line)
    : outer_(std::exchange(active_trace, this)),
      derivation_(derivation),
      fit_(fit),
      is_for_gpu_(is_for_gpu),
      line_(line) {}

Trace::~Trace() { active_trace = outer_; }

Trace* Trace::active() { return active_trace; }

bool Trace::is_general() { return active_trace && active_trace->fit_ == Fit::General; }

Extent Trace::define_free(std::int64_t example) {
  derivation_.definitions.emplace_back(Derivation::Free{});
  return {example, static_cast<detail::Symbol>(derivation_.definitions.size())};
}

Extent Trace::define(std::int64_t value, const Derivation::Derived& derived) {
  const auto& [op, a, b] = derived;
  const auto [entry, is_new] =
      symbols_.try_emplace({op, a.hint(), a.symbol(), b.hint(), b.symbol()},
                           static_cast<detail::Symbol>(derivation_.definitions.size() + 1));
  if (is_new) derivation_.definitions.emplace_back(derived);
  return {value, entry->second};
}

void Trace::pin(Extent extent) {
  if (preferences_ > 0 && fit_ == Fit::General) return;
  is_pinned_.resize(derivation_.definitions.size() + 1);
  const auto symbol = static_cast<std::size_t>(extent.symbol());
  if (!is_pinned_[symbol]) derivation_.pins.push_back({extent, line_});
  is_pinned_[symbol] = true;
}

}  // namespace skel::graph

namespace skel::detail {

Extent combine(ExtentOp op, Extent a, Extent b) {
  const std::optional<std::int64_t> value = graph::compute(op, a.hint(), b.hint());
  if (!value) {
    throw ShapeError(
        fmt::format("arithmetic on the extents {} and {} overflows or divides by zero", a.hint(), b.hint()));
  }
  if ((!a.is_symbolic() && !b.is_symbolic()) || !graph::active_trace) return *value;
  return graph::active_trace->define(*value, {op, a, b});
}

void pin(Extent extent) {
  if (graph::active_trace) graph::active_trace->pin(extent);
}

}  // namespace skel::detail

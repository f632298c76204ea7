// skel-math-sweep: measures the errors of the math functions on a device, for docs/math.md.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <span>

#include "runtime/support/parse.hpp"
#include "test/math/apply.hpp"
#include "test/math/bounds.hpp"
#include "test/math/sweep/every_float.hpp"
#include "test/math/truth.hpp"

using namespace skel;
using namespace skel::test;

namespace {

constexpr const char* usage = R"(usage: skel-math-sweep [OPTIONS]

Prints the worst error of each math function in ulps, and fails if one is beyond its bound. A float
function of one argument takes every value, against the double function on the same device; MPFR then
confirms the worst. The others take samples, against MPFR. Devices that agree print the same digests.

  --device TEXT   As for SKEL_DEVICE
  --stride N      Take only every Nth float (default 1)
  --samples N     For each function and type (default 400000)
)";

struct Options {
  std::string device;
  unsigned stride = 1;
  unsigned samples = 400'000;
};

std::optional<Options> parse(std::span<char*> arguments) {
  Options options;
  for (; arguments.size() >= 2; arguments = arguments.subspan(2)) {
    const std::string_view name = arguments[0];
    const unsigned number = runtime::parse_unsigned(arguments[1]).value_or(0);
    if (name == "--device")
      options.device = arguments[1];
    else if ((name == "--stride" || name == "--samples") && number > 0 && number <= 100'000'000)
      (name == "--stride" ? options.stride : options.samples) = number;
    else
      return std::nullopt;
  }
  return arguments.empty() ? std::optional(options) : std::nullopt;
}

/// MPFR is the slow part, so it runs on a thread of its own.
template <class T>
std::future<double> worst_sampled_error(Op op, unsigned count) {
  return std::async(std::launch::async, [op, count, home = current_device()] {
    const DeviceScope scope(home);
    const MathScope precisely(Math::precise);
    const std::vector<Sample<T>> arguments = samples<T>(op, static_cast<int>(count));
    const std::vector<T> results = evaluate<T>(op, arguments);
    double worst = 0;
    for (std::size_t i = 0; i < results.size(); ++i)
      worst = std::max(worst, error_in_ulps(op, arguments[i], results[i]));
    return worst;
  });
}

struct Row {
  Op op;
  double bound;
  /// Invalid where there are no samples to take.
  std::future<double> of_floats;
  std::future<double> of_doubles;
};

std::vector<Row> start_rows(unsigned samples) {
  std::vector<Row> rows;
  for (const Op op : {Op::Floor, Op::Ceil, Op::Round, Op::Trunc}) rows.push_back({op, 0});
  const auto add = [&](Op op, double bound) {
    rows.push_back({op, bound,
                    info(op).arity == 2 ? worst_sampled_error<float>(op, samples) : std::future<double>(),
                    worst_sampled_error<double>(op, samples)});
  };
  // MPFR's true values have 64 bits, so they may lie that far beyond a midpoint.
  add(Op::Sqrt, 0.5 + 0x1p-11);
  for (const Op op : inexact_functions) add(op, precise_bound(op));
  return rows;
}

/// Tells whether the function keeps its bound.
bool print_row(Row& row, unsigned stride) {
  double of_floats = 0;
  std::string details = " | |";
  bool is_confirmed = true;
  if (row.of_floats.valid()) {
    of_floats = row.of_floats.get();
  } else {
    const auto [error, argument, digest] = sweep_floats(row.op, stride);
    of_floats = error;
    details = fmt::format(" {:a} | {:016x} |", argument, digest);
    const std::vector<Sample<float>> worst{{argument, 0}};
    if (error > 0 && row.bound > 0)
      is_confirmed =
          std::abs(error_in_ulps(row.op, worst[0], evaluate<float>(row.op, worst)[0]) - error) < 1e-4;
  }
  const bool has_doubles = row.of_doubles.valid();
  const double of_doubles = has_doubles ? row.of_doubles.get() : 0;
  const bool is_within = std::max(of_floats, of_doubles) <= row.bound;
  fmt::print("| `{}` | {:.2g} | {:.2f} | {} |{}{}{}\n", info(row.op).name, row.bound, of_floats,
             has_doubles ? fmt::format("{:.2f}", of_doubles) : "", details,
             is_within ? "" : " BEYOND THE BOUND", is_confirmed ? "" : " MPFR DISAGREES");
  std::fflush(stdout);
  return is_within && is_confirmed;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::optional<Options> options = parse({argv + 1, argv + argc});
  if (!options) {
    fmt::print(stderr, "{}", usage);
    return 2;
  }
  const DeviceScope scope(options->device.empty() ? current_device() : device(options->device));
  const MathScope precisely(Math::precise);
  fmt::print("{} ({}), with a stride of {} and {} samples\n\n", current_device().name(),
             current_device().description(), options->stride, options->samples);
  fmt::print(
      "| Function | Bound | Worst `float` | Worst `double` | At | Digest |\n|---|---|---|---|---|---|\n");
  bool passes = true;
  for (Row& row : start_rows(options->samples)) passes &= print_row(row, options->stride);
  return passes ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "skel-math-sweep: {}\n", error.what());
  return 2;
}

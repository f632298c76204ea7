// Prices a European call by Monte Carlo. Each path lives in registers, and goes straight into the sums.

#include "examples/option_pricing.hpp"

#include <cmath>
#include <numbers>

#include "examples/example.hpp"

using namespace skel;
using namespace skel::examples;

namespace {

double black_scholes() {
  const auto cdf = [](double d) { return std::erfc(-d / std::numbers::sqrt2) / 2; };
  const double d1 = (std::log(spot / strike) + rate) / volatility + volatility / 2;
  return spot * cdf(d1) - strike * std::exp(-rate) * cdf(d1 - volatility);
}

}  // namespace

void run(CommandLine& line) {
  const std::int64_t paths = line.number("paths", 1'000'000, 100);
  line.finish();

  say("simulating {} paths of {} days", paths, days);
  const Array payoff = discounted_payoffs(paths);
  const std::vector moments = to_vector(stack({mean(payoff), mean(payoff * payoff)}));
  const double standard_error =
      std::sqrt((moments[1] - moments[0] * moments[0]) / static_cast<double>(paths));
  check_near("the price", moments[0], black_scholes(), 4 * standard_error);
}

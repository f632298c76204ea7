// Queries two columns of trades: a filter, then a moving average, a histogram, a mean and a variance.

#include <algorithm>
#include <numeric>
#include <vector>

#include "examples/example.hpp"

using namespace skel;
using namespace skel::examples;

void run(CommandLine& line) {
  const std::int64_t rows = line.number("rows", 20'000'000, 1000);
  line.finish();

  const Array price = 100.0f + 12.0f * random::normal<float>({rows}, 1);
  const Array quantity = random::integers<int>({rows}, 1, 1000, 2);

  constexpr int window = 50;
  const Array large = filter(price, quantity >= 500);
  const Array running = pad(cumsum(cast<double>(large)), {{1, 0}}, border::constant(0));
  const Array moving_average = (running(range(window, last)) - running(range(0, -window))) / window;
  const std::vector counts = to_vector(histogram(large, 16, 36, 164));
  const std::vector moments = to_vector(stack({mean(large), variance(large)}));

  const std::int64_t tallest = std::ranges::max(counts);
  for (int bin = 0; bin < 16; ++bin)
    say("{:3} to {:3} {:9} {}", 36 + 8 * bin, 44 + 8 * bin, counts[bin],
        std::string(50 * counts[bin] / tallest, '#'));

  // The same, in plain loops.
  const std::vector prices = to_vector(price);
  const std::vector quantities = to_vector(quantity);
  std::vector<double> kept;
  for (std::int64_t row = 0; row < rows; ++row)
    if (quantities[row] >= 500) kept.push_back(prices[row]);
  const auto size = static_cast<double>(kept.size());
  const double average = std::reduce(kept.begin(), kept.end()) / size;
  double spread = 0;
  std::vector<std::int64_t> tally(16);
  for (const double value : kept) {
    spread += (value - average) * (value - average) / size;
    if (value >= 36 && value <= 164) ++tally[std::min(15, static_cast<int>((value - 36) / 8))];
  }

  check("the filter kept the right rows", to_vector(cast<double>(large)) == kept);
  check("the histogram has the right counts", counts == tally);
  check_near("the last moving average", item(moving_average(-1)),
             std::reduce(kept.end() - window, kept.end()) / window, 1e-4);
  check_near("the mean", moments[0], average, 2e-5 * average);
  check_near("the variance", moments[1], spread, 1e-4 * spread);
}

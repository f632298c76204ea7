// Draws the Mandelbrot set. Each pixel runs its own loop, for as long as it needs.

#include <complex>
#include <tuple>
#include <vector>

#include "examples/example.hpp"
#include "examples/image_file.hpp"

using namespace skel;
using namespace skel::examples;

namespace {

constexpr int limit = 256;

Val<int> escape_time(const Val<float>& re, const Val<float>& im) {
  const auto stays = [](auto x, auto y, auto n) { return x * x + y * y <= 4 && n < limit; };
  const auto step = [&](auto x, auto y, auto n) {
    return std::tuple{x * x - y * y + re, 2 * x * y + im, n + 1};
  };
  return std::get<2>(while_loop(stays, step, 0.0f, 0.0f, 0));
}

int escape_time_on_host(std::complex<float> c) {
  int n = 0;
  for (std::complex<float> z; std::norm(z) <= 4 && n < limit; ++n) z = z * z + c;
  return n;
}

}  // namespace

void run(CommandLine& line) {
  const std::int64_t side = line.number("side", 1536, 16);
  const std::string picture = line.file("OUT.png", "mandelbrot.png");
  line.finish();

  const Array re = linspace(-2.1f, 0.7f, side), im = linspace(-1.4f, 1.4f, side);
  const Array times = map([](auto x, auto y) { return escape_time(x, y); }, re, im(all, newaxis));

  const Array shade = sqrt(cast<float>(times(all, all, newaxis) % limit) / limit);
  write_png(picture, minimum(shade * Array{420.0f, 330.0f, 250.0f} +
                                 shade * (1 - shade) * Array{-300.0f, 0.0f, 500.0f},
                             255.0f));
  say("wrote {}", picture);

  // Under Math::fast a few points on the boundary may differ.
  const std::vector columns = to_vector(re);
  const float row = item(im(side / 3));
  std::vector<int> expected(side);
  for (std::int64_t i = 0; i < side; ++i) expected[i] = escape_time_on_host({columns[i], row});
  check_near("the share of one row that a plain loop confirms",
             item(mean(cast<float>(times(side / 3) == array(expected)))), 1, 0.02);
}

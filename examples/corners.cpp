// Lists the corners in a noisy picture of squares, with the detector of Harris and Stephens.

#include "examples/edges/edges.hpp"
#include "examples/example.hpp"
#include "examples/image_file.hpp"

using namespace skel;
using namespace skel::examples;

namespace {

/// Flat positions, row by row.
Array<std::int64_t> find_corners(const Array<float>& image) {
  const auto smooth = [](const Array<float>& x) { return blur(blur(x, 1), 0); };
  const Array dx = sobel(image, 1), dy = sobel(image, 0);
  const Array xx = smooth(dx * dx), xy = smooth(dx * dy), yy = smooth(dy * dy);
  const Array response = xx * yy - xy * xy - 0.05f * (xx + yy) * (xx + yy);

  const auto is_peak = [](auto w) {
    auto highest = w(0, 0);
    for (int y = -2; y <= 2; ++y)
      for (int x = -2; x <= 2; ++x) highest = maximum(highest, w(y, x));
    return w(0, 0) == highest;
  };
  return nonzero(stencil(is_peak, response, 2, border::clamp) && response > 0.1f * max(response));
}

}  // namespace

void run(CommandLine& line) {
  const std::int64_t across = line.number("across", 24);
  const std::string picture = line.file("OUT.png", "corners.png");
  line.finish();

  // Each cell of 40 pixels has a square from 10 to 29.
  const std::int64_t side = 40 * across;
  const Array inside = abs(iota(side) % 40 * 2 - 39) < 20;
  const Array image =
      select(inside && inside(all, newaxis), 180.0f, 50.0f) + 4.0f * random::normal<float>({side, side}, 7);

  const Array points = find_corners(image);
  const Array coordinates = stack({points / side, points % side}, 1);
  say("{} corners, as row and column:\n{}", std::int64_t{points.size()}, to_string(coordinates));
  const Array cells = points / side / 40 * across + points % side / 40;
  check("each square has four", item(all_of(bincount(cells, across * across) == 4)));
  check("each is by a true corner", item(all_of(abs(abs(coordinates % 40 * 2 - 39) - 19) <= 4)));

  const Array marks = reshape(bincount(points, side * side) > 0, {side, side});
  const Array halo = blur(blur(cast<float>(marks), 0), 1)(all, all, newaxis);
  write_png(picture, select(halo > 0.0f, Array{255.0f, 40.0f, 40.0f}, image(all, all, newaxis)));
  say("wrote {}", picture);
}

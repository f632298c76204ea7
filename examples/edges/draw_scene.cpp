// Draws a picture for the edges example: a sun behind three ranges of hills, over rippled water.

#include <cstdio>
#include <exception>

#include "examples/image_file.hpp"

using namespace skel;

namespace {

Array<float> colour(float red, float green, float blue) { return {red, green, blue}; }

Array<float> scene(int width, int height) {
  // The axes are row, column and channel. Broadcasting fills in those that an array lacks.
  const Array<float> x = reshape(linspace(0.0f, 1.5f, width), {1, width, 1});
  const Array<float> down = reshape(linspace(0.0f, 1.0f, height), {height, 1, 1});
  const Array<bool> water = down > 0.7f;
  const Array<float> ripple = 0.06f * (down - 0.7f) * sin(140.0f * down + 9.0f * x);
  const Array<float> y = select(water, 1.4f - down + ripple, down);

  Array<float> picture = colour(60, 90, 170) + y * colour(270, 110, -60);
  picture = select(hypot(x - 1.0f, y - 0.33f) < 0.16f, colour(255, 240, 190), picture);
  for (const float nearness : {0.0f, 1.0f, 2.0f}) {
    const Array<float> ridge = 0.45f + 0.08f * nearness + 0.05f * sin((5.0f + nearness) * x + 2 * nearness) +
                               0.012f * sin(23.0f * x + nearness);
    picture = select(y > ridge, colour(110, 90, 130) * (1 - 0.38f * nearness), picture);
  }
  return select(water, 0.75f * picture + colour(0, 20, 45), picture);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: draw-scene OUT.png\n", stderr);
    return 2;
  }
  examples::write_png(argv[1], scene(1200, 800));
} catch (const std::exception& error) {
  std::fprintf(stderr, "draw-scene: %s\n", error.what());
  return 1;
}

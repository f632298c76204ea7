// Lets heat spread through an insulated plate. Several time steps run in each kernel.

#include "examples/heat.hpp"

#include "examples/example.hpp"
#include "examples/image_file.hpp"

using namespace skel;
using namespace skel::examples;

void run(CommandLine& line) {
  const std::int64_t side = line.number("side", 1024, 16);
  const std::int64_t steps = line.number("steps", 2000);
  const std::string picture = line.file("OUT.png", "heat.png");
  line.finish();

  const Array x = linspace(0.0f, 1.0f, side);
  const Array y = x(all, newaxis);
  Array plate = select(hypot(x - 0.6f, y - 0.4f) < 0.2f || (x < 0.25f && y > 0.6f), 1.0f, 0.0f);
  const double total = item(sum(plate));
  const float unevenness = item(variance(plate));

  for (std::int64_t step = 1; step <= steps; ++step) {
    const Array next = diffuse(plate);
    if (step % 100 == 0) say("step {}: residual {:.3g}", step, item(max(abs(next - plate))));
    plate = next;
  }

  check("the heat has spread", item(variance(plate)) < unevenness);
  check_near("the total heat", item(sum(plate)), total, (2e-5 + 5e-8 * static_cast<double>(steps)) * total);
  const Array glow = plate(all, all, newaxis) / max(plate);
  write_png(picture, 255.0f * clamp(3.0f * glow - Array{0.0f, 1.0f, 2.0f}, 0.0f, 1.0f));
  say("wrote {}", picture);
}

// A fluid flows past a cylinder, by the lattice Boltzmann method, written as it would be in NumPy.

#include <array>
#include <vector>

#include "examples/example.hpp"
#include "examples/image_file.hpp"

using namespace skel;
using namespace skel::examples;

namespace {

// The first axis of the populations is the direction in which they move.
constexpr std::array across{0, 0, 1, 1, 1, 0, -1, -1, -1};
constexpr std::array down{0, 1, 1, 0, -1, -1, -1, 0, 1};
constexpr std::array opposite{0, 5, 6, 7, 8, 1, 2, 3, 4};
constexpr std::array weights{4.0 / 9, 1.0 / 9,  1.0 / 36, 1.0 / 9, 1.0 / 36,
                             1.0 / 9, 1.0 / 36, 1.0 / 9,  1.0 / 36};
constexpr double relaxation_time = 0.6;

struct Fluid {
  Array<double> density;
  Array<double> x_speed;
  Array<double> y_speed;
};

struct Lattice {
  Array<bool> solid;
  Array<double> x_step = cast<double>(array(across))(all, newaxis, newaxis);
  Array<double> y_step = cast<double>(array(down))(all, newaxis, newaxis);
  Array<double> weight = array(weights)(all, newaxis, newaxis);

  Fluid fluid_of(const Array<double>& populations) const {
    const Array density = sum(populations, 0);
    return {density, sum(populations * x_step, 0) / density, sum(populations * y_step, 0) / density};
  }

  Array<double> equilibrium(const Fluid& fluid) const {
    const Array along = x_step * fluid.x_speed + y_step * fluid.y_speed;
    const Array squared_speed = pow(fluid.x_speed, 2) + pow(fluid.y_speed, 2);
    return fluid.density * weight * (1 + 3 * along + 4.5 * pow(along, 2) - 1.5 * squared_speed);
  }

  /// Each population moves one cell. Then it relaxes towards equilibrium, or turns back if it is in the
  /// solid.
  Array<double> step(const Array<double>& populations) const {
    std::vector<Array<double>> planes(opposite.size());
    for (std::size_t i = 0; i < planes.size(); ++i)
      planes[i] = shift(populations(i), {down[i], across[i]}, border::wrap);
    const Array moved = stack(planes);
    for (std::size_t i = 0; i < planes.size(); ++i) planes[i] = moved(opposite[i]);
    return select(solid, stack(planes), moved - (moved - equilibrium(fluid_of(moved))) / relaxation_time);
  }
};

/// Red where the fluid turns one way, and blue where it turns the other.
Array<float> picture_of(const Fluid& fluid, const Array<bool>& solid) {
  const auto slope = [](const Array<double>& speed, int y, int x) {
    return shift(speed, {-y, -x}, border::wrap) - shift(speed, {y, x}, border::wrap);
  };
  const Array curl = 50 * cast<float>(slope(fluid.y_speed, 0, 1) - slope(fluid.x_speed, 1, 0));
  const Array colour = 1 - stack({maximum(-curl, 0), abs(curl), maximum(curl, 0)}, 2);
  return 255 * select(solid(all, all, newaxis), 0.3f, clamp(colour, 0, 1));
}

}  // namespace

void run(CommandLine& line) {
  const std::int64_t height = line.number("height", 100, 16);
  const std::int64_t steps = line.number("steps", 2000);
  const std::string picture = line.file("OUT.png", "flow.png");
  line.finish();

  const Array x = iota(4 * height) - height;
  const Array y = iota(height)(all, newaxis) - height / 2 - 1;
  const Lattice lattice{.solid = x * x + y * y < (height / 8) * (height / 8)};
  const Shape shape = lattice.solid.shape();
  const Fluid start{ones<double>(shape), select(lattice.solid, 0.0, 0.1), zeros<double>(shape)};

  Array populations = lattice.equilibrium(start);
  for (std::int64_t done = 0; done < steps; ++done) populations = lattice.step(populations);

  const Fluid end = lattice.fluid_of(populations);
  const double mass = item(sum(start.density));
  check_near("the mass", item(sum(end.density)), mass, 1e-10 * mass);
  check("the cylinder has slowed the flow", item(sum(end.density * end.x_speed) < sum(start.x_speed)));
  write_png(picture, picture_of(end, lattice.solid));
  say("wrote {}", picture);
}

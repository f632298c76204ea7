// Lets a cloud of bodies fall together. The table of all pairs is written out here, but never stored.

#include "examples/example.hpp"

using namespace skel;
using namespace skel::examples;

namespace {

/// `position` is n x 3, and `mass` is n x 1.
Array<float> acceleration(const Array<float>& position, const Array<float>& mass) {
  const Array gap = position(newaxis, all) - position(all, newaxis);
  const Array closeness = rsqrt(sum(gap * gap, 2, keepdims) + 0.01f);
  return sum(gap * (mass * closeness * closeness * closeness), 1);
}

}  // namespace

void run(CommandLine& line) {
  const std::int64_t bodies = line.number("bodies", 4096, 2);
  const std::int64_t steps = line.number("steps", 100, 2);
  line.finish();

  const Array mass = (0.5f + random::uniform<float>({bodies, 1}, 1)) / static_cast<float>(bodies);
  Array position = random::normal<float>({bodies, 3}, 2);
  Array velocity = zeros_like(position);
  const float size_at_first = item(sum(mass * position * position));

  constexpr float time_step = 0.02f;
  for (std::int64_t step = 1; step <= steps; ++step) {
    velocity += time_step * acceleration(position, mass);
    position += time_step * velocity;
    if (step % 10 == 0)
      say("step {}: kinetic energy {:.5f}", step, item(sum(mass * velocity * velocity)) / 2);
  }

  check("the bodies have fallen inwards", item(sum(mass * position * position)) < size_at_first);
  const Array momentum = mass * velocity;
  check_near("the total momentum", item(max(abs(sum(momentum, 0)))), 0, 1e-5 * item(sum(abs(momentum))));
}

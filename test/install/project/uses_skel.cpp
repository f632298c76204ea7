#include "../../../examples/edges/edges.hpp"

// A step from black to white. Blurred, its slopes are 1, 5 and 10 sixteenths on either side.
int main() {
  using namespace skel;
  const Array rgb = broadcast_to(select(iota(8) < 4, 0.0f, 200.0f)(all, newaxis), {6, 8, 3});
  const Array<float> expected{0, 25.5f, 127.5f, 255, 255, 127.5f, 25.5f, 0};
  return item(allclose(examples::edges(rgb), expected, 1e-4, 1e-3)) ? 0 : 1;
}

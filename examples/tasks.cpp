// Runs tasks on the host's own vectors. The environment chooses the devices, and copies as each argument
// says.

#include <skel/runtime.hpp>
#include <vector>

#include "examples/example.hpp"

using namespace skel;
using namespace skel::examples;

namespace {

constexpr const char* kernels = R"(
kernel void saxpy(int s, global const int* x, global const int* y, global int* out) {
  size_t i = get_global_id(0);
  out[i] = s * x[i] + y[i];
}
kernel void increment(global int* values) { ++values[get_global_id(0)]; }
)";

}  // namespace

void run(CommandLine& line) {
  line.finish();
  const std::vector x{1, 2, 3, 4};
  const std::vector y{10, 20, 30, 40};
  std::vector<int> out(4);
  std::vector values{1, 2};

  // It waits for its tasks as it goes, so it comes after their memory.
  Environment tasks({.workers = 2});
  tasks.load_text(kernels);

  const Future saxpy =
      tasks.submit("saxpy", {.global = 4}, 3, input(x).read_only(), input(y), output(out).write_only());
  tasks.submit("increment", {.global = 2}, input(values)).wait();
  check("an input is not copied back", values == std::vector{1, 2});
  tasks.submit("increment", {.global = 2}, in_out(values)).wait();
  check("an in-out is", values == std::vector{2, 3});

  saxpy.wait();
  check("3x + y is 13, 26, 39, 52", out == std::vector{13, 26, 39, 52});
}

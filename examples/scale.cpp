// Scales random numbers with a kernel in OpenCL C, on any device, and hands the result to an array.

#include <algorithm>
#include <skel/runtime.hpp>
#include <vector>

#include "examples/example.hpp"

using namespace skel;
using namespace skel::examples;

namespace {

constexpr float factor = 5432.1F;
constexpr const char* source_text = R"(
kernel void scale(float factor, global const float* source, global float* destination) {
  size_t i = get_global_id(0);
  destination[i] = source[i] * factor;
}
)";

}  // namespace

void run(CommandLine& line) {
  const std::int64_t size = line.number("size", 1 << 20);
  line.finish();

  const Program program(source_text, {.size = size});
  std::vector values = random_values(program.size().count(), 0.0F, 20.0F);
  const Buffer source = program.buffer<float>({.values = values});
  const Buffer result = program.buffer<float>();

  Kernel kernel = program.kernel("scale", factor, source, label("result"));
  kernel.set("result", result).launch();

  for (float& value : values) value *= factor;
  check("every element is the host's product", result.read() == values);
  check("an array on the same memory has the same maximum",
        item(max(to_array(result))) == std::ranges::max(values));
}

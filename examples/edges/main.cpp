// Finds the edges in a photograph, on the default device or the one that SKEL_DEVICE names.

#include <fmt/core.h>

#include <chrono>
#include <cstdint>
#include <exception>

#include "examples/edges/edges.hpp"
#include "examples/image_file.hpp"

using namespace skel;
using namespace skel::examples;

namespace {

double milliseconds_to_find_edges(const Array<float>& rgb) {
  const auto start = std::chrono::steady_clock::now();
  eval(edges(rgb));
  synchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

void run(const std::string& input, const std::string& output) {
  const Array<float> rgb = read_image(input);
  eval(rgb);
  synchronize();

  const double first = milliseconds_to_find_edges(rgb);
  const double again = milliseconds_to_find_edges(rgb);
  const std::string plan = explain(edges(rgb));
  write_png(output, edges(rgb));

  fmt::print("device: {} ({})\n", rgb.device().name(), rgb.device().description());
  fmt::print("time:   {:.3f} ms ({:.1f} ms the first time, with compiling)\n", again, first);
  fmt::print("plan:\n{}\n", plan);
  fmt::print("wrote {} ({} x {})\n", output, std::int64_t{rgb.shape()[1]}, std::int64_t{rgb.shape()[0]});
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::fputs("usage: edges IN OUT.png, where IN is a PNG or JPEG\n", stderr);
    return 2;
  }
  run(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "edges: %s\n", error.what());
  return 1;
}

// Clusters the rows of a .npy file, or points that it makes, by Lloyd's algorithm.

#include "examples/kmeans.hpp"

#include <limits>
#include <stdexcept>

#include "examples/example.hpp"

using namespace skel;
using namespace skel::examples;

namespace {

/// The file may hold `float32` or `float64`.
Array<float> load_points(const std::string& path) {
  try {
    return load_npy<float>(path);
  } catch (const FileError& error) {
    if (std::string_view(error.what()).find("type is double") == std::string_view::npos) throw;
    return cast<float>(load_npy<double>(path));
  }
}

Array<float> make_points(std::int64_t count, std::int64_t clusters) {
  const Array homes = 3.0f * random::normal<float>({clusters, 16}, 1);
  return take(homes, random::integers<std::int64_t>({count}, 0, clusters, 2)) +
         random::normal<float>({count, 16}, 3);
}

}  // namespace

void run(CommandLine& line) {
  const std::int64_t clusters = line.number("clusters", 16);
  const std::int64_t count = line.number("points", 500'000);
  const std::string path = line.file("POINTS.npy", "");
  line.finish();

  const Array points = path.empty() ? make_points(count, clusters) : load_points(path);
  if (points.rank() != 2 || points.shape()[0] < clusters)
    throw std::runtime_error(fmt::format("the points must be a matrix of at least {} rows, not of shape {}",
                                         clusters, to_string(points.shape())));
  if (!item(all_of(isfinite(points)))) throw std::runtime_error("the points must all be finite");

  Array centres = take(points, iota(clusters) * (points.shape()[0] / clusters));
  float before = std::numeric_limits<float>::max();
  bool has_risen = false;
  for (int step = 1; step <= 50; ++step) {
    const float inertia = move_centres(points, centres);
    say("step {}: inertia {:.7g}", step, inertia);
    has_risen = !(inertia <= before * 1.00002);
    if (has_risen || inertia >= before * 0.9999) break;
    before = inertia;
  }
  check("the inertia never rose", !has_risen);
  say("centres:\n{}", to_string(centres));
}

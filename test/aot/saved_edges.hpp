#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/device/target.hpp"

// What skel-save-edges writes, and what it shares with the tests.
namespace skel::test {

/// The saved plan of `examples::edges` for a kind of device.
std::span<const std::byte> saved_plan(runtime::Backend backend);

/// Registers the CPU plan's kernels, which are linked into the program.
void register_saved_kernels();

/// A size, with the digest of the edges that the JIT finds in `noise(height, width)`.
struct Sample {
  std::int64_t height;
  std::int64_t width;
  std::size_t digest;
};
std::span<const Sample> samples();

/// A picture of three channels.
inline std::vector<float> noise(std::int64_t height, std::int64_t width) {
  std::minstd_rand random;
  std::vector<float> rgb(height * width * 3);
  for (float& level : rgb) level = static_cast<float>(random() % 256);
  return rgb;
}

/// The edges have the same bits on every device, so one digest serves all.
inline std::size_t digest_of(std::span<const float> values) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

}  // namespace skel::test

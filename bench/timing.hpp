#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <optional>
#include <skel/device.hpp>
#include <span>
#include <string_view>

namespace skel::bench {

using Work = std::function<void()>;

/// The mean of a batch of calls, with one wait at its end: for that device, or else for all.
double milliseconds(const auto& work, int calls, std::optional<Device> device = {}) {
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) work();
  device ? device->synchronize() : synchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / calls;
}

inline double median(std::span<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

template <std::size_t Batches>
double median_milliseconds(const auto& work, int calls) {
  std::array<double, Batches> times{};
  for (double& time : times) time = milliseconds(work, calls);
  return median(times);
}

template <std::size_t Batches>
double least_milliseconds(const auto& work, int calls, std::optional<Device> device = {}) {
  std::array<double, Batches> times{};
  for (double& time : times) time = milliseconds(work, calls, device);
  return std::ranges::min(times);
}

/// Names the columns of `print_times`.
inline void print_heading(std::string_view first, std::string_view second) {
  fmt::print("{:36}{:>14}{:>14}{:>8}\n", "", first, second, "ratio");
}

/// The two take turns, so that a busy machine slows both alike.
inline void print_times(std::string_view row, const Work& first, const Work& second, int calls = 4) {
  std::array<double, 7> first_times{};
  std::array<double, 7> second_times{};
  for (std::size_t i = 0; i < first_times.size(); ++i) {
    first_times[i] = milliseconds(first, calls);
    second_times[i] = milliseconds(second, calls);
  }
  fmt::print("{:12}{:24}{:11.3f} ms{:11.3f} ms{:8.2f}\n", current_device().name(), row, median(first_times),
             median(second_times), median(first_times) / median(second_times));
  std::fflush(stdout);
}

}  // namespace skel::bench

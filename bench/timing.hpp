#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <skel/device.hpp>
#include <span>

// For rows that set one way of doing a thing beside another.
namespace skel::bench {

using Work = std::function<void()>;

/// The mean of a batch of calls.
inline double milliseconds(const Work& work, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) work();
  synchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / calls;
}

template <std::size_t Batches>
double median_milliseconds(const Work& work, int calls) {
  std::array<double, Batches> times{};
  for (double& time : times) time = milliseconds(work, calls);
  std::ranges::sort(times);
  return times[Batches / 2];
}

/// The two take turns, so that a busy machine slows both alike.
inline void print_times(std::string_view row, const Work& first, const Work& second, int calls = 4) {
  std::array<double, 7> first_times{};
  std::array<double, 7> second_times{};
  for (std::size_t i = 0; i < first_times.size(); ++i) {
    first_times[i] = milliseconds(first, calls);
    second_times[i] = milliseconds(second, calls);
  }
  const auto median = [](std::span<double> times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
  };
  fmt::print("{:12}{:24}{:11.3f} ms{:11.3f} ms{:8.2f}\n", current_device().name(), row, median(first_times),
             median(second_times), median(first_times) / median(second_times));
  std::fflush(stdout);
}

}  // namespace skel::bench

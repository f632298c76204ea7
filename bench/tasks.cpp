// Counts the small tasks that one thread submits and one worker completes in a second.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <skel/runtime.hpp>
#include <span>
#include <vector>

#include "bench/command.hpp"

using namespace skel;

namespace {

/// The elements, and the work-items, of one task.
constexpr std::size_t width = 64;
constexpr int rounds = 5;

constexpr const char* kernels = R"(
kernel void saxpy(int s, global const int* x, global int* y) { y[get_global_id(0)] += s * x[get_global_id(0)]; }
)";

/// Each way of using tasks adds 3 to each of some integers, `rounds + 1` times over.
class Trial {
 public:
  Trial(Device device, std::size_t count) : tasks_({.devices = device}), count_(count) {
    tasks_.load_text(kernels);
  }

  double on_host_memory(bool waits_for_each) {
    std::vector<int> y(count_ * width);
    const double rate = median_rate([&](std::size_t i) {
      const Future task = submit(input(ones_), in_out(std::span(y).subspan(i * width, width)));
      if (waits_for_each) task.wait();
    });
    require_all(y, 1);
    return rate;
  }

  /// Tasks take turns among `parts` buffers, so with one they form a chain.
  double on_buffers(std::size_t parts) {
    const Device device = tasks_.devices().front();
    const Buffer<int> x(device, ones_);
    std::vector<Buffer<int>> ys(parts);
    for (Buffer<int>& y : ys) y = Buffer<int>(device, width);
    const double rate = median_rate([&](std::size_t i) { submit(x, ys[i % parts]); });
    for (const Buffer<int>& y : ys) require_all(y.read(), count_ / parts);
    return rate;
  }

 private:
  Future submit(KernelArgument x, KernelArgument y) {
    return tasks_.submit("saxpy", {.global = width}, 3, std::move(x), std::move(y));
  }

  /// Times from the first submission to the last result.
  double median_rate(const std::function<void(std::size_t)>& start_task) {
    std::array<double, rounds + 1> rates{};
    for (double& rate : rates) {
      const auto start = std::chrono::steady_clock::now();
      for (std::size_t i = 0; i < count_; ++i) start_task(i);
      tasks_.wait();
      rate = static_cast<double>(count_) /
             std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    // The first round warms up.
    std::sort(rates.begin() + 1, rates.end());
    return rates[1 + rounds / 2];
  }

  static void require_all(const std::vector<int>& values, std::size_t tasks_each) {
    if (std::ranges::count(values, 3 * (rounds + 1) * static_cast<int>(tasks_each)) != std::ssize(values))
      throw Error("a task's result is wrong");
  }

  const std::vector<int> ones_ = std::vector(width, 1);
  Environment tasks_;
  std::size_t count_;
};

void report(unsigned count, bench::DeviceNames names) {
  fmt::print("{:20}{:>16}{:>16}{:>16}{:>16}\n", "tasks a second", "host memory", "buffers", "one buffer",
             "one at a time");
  for (const char* name : names) {
    Trial trial(name, count);
    const std::array rates{trial.on_host_memory(false), trial.on_buffers(count), trial.on_buffers(1),
                           trial.on_host_memory(true)};
    fmt::print("{:20}{:16.0f}{:16.0f}{:16.0f}{:16.0f}\n", name, rates[0], rates[1], rates[2], rates[3]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  constexpr bench::Command command{
      .name = "skel-bench-tasks",
      .usage = "COUNT DEVICE...\nCOUNT is the tasks in a round, up to a million.",
      .most = 1'000'000};
  return bench::run_command(command, argc, argv, report);
}

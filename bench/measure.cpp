#include "bench/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <stdexcept>

namespace skel::bench {
namespace {

constexpr int batch_count = 7;
constexpr double batch_milliseconds = 25;
constexpr std::int64_t sample_count = 1000;

template <class Work>
double milliseconds_to_finish(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  synchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// Compares a spread of elements and the last ones, where the remainders of tiles and chunks are.
void check(const Workload& workload, std::span<const Input> inputs, const Arrays& outputs) {
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    const Array<float> flat = flatten(outputs[output]);
    const std::int64_t size = flat.size();
    const auto check_from = [&](std::int64_t position, std::int64_t step) {
      for (const float value : to_vector(flat(range(position, last, step)))) {
        const double expected = workload.expected(inputs, output, position);
        if (!(std::abs(value - expected) <= workload.tolerance * std::max(1.0, std::abs(expected))))
          throw std::runtime_error(fmt::format("element {} of output {} of {} is {}, and should be {}",
                                               position, output, workload.name, value, expected));
        position += step;
      }
    };
    check_from(0, size / sample_count | 1);
    if (size > sample_count) check_from(size - sample_count, 1);
  }
}

std::int64_t count_elements(const Arrays& arrays) {
  std::int64_t count = 0;
  for (const Array<float>& array : arrays) count += array.size();
  return count;
}

}  // namespace

Measurement measure(const Workload& workload, Scale scale) {
  std::vector<Input> recipes;
  Arrays inputs;
  for (const Shape& shape : workload.input_shapes(scale)) {
    recipes.push_back({shape, static_cast<std::uint32_t>(recipes.size()) * 0x9e3779b9u + 1});
    inputs.push_back(recipes.back().make());
    eval(inputs.back());
  }
  synchronize();

  Measurement result{.input_elements = count_elements(inputs)};
  {
    Arrays outputs;
    result.first_call_milliseconds = milliseconds_to_finish([&] {
      outputs = workload.record(inputs);
      eval(outputs);
    });
    check(workload, recipes, outputs);
    result.input_and_output_bytes = (result.input_elements + count_elements(outputs)) * sizeof(float);
  }

  const auto time_batch = [&](int calls) {
    const auto batch = [&] {
      for (int call = 0; call < calls; ++call) eval(workload.record(inputs));
    };
    return milliseconds_to_finish(batch) / calls;
  };
  const int calls = static_cast<int>(std::clamp(batch_milliseconds / time_batch(2), 2.0, 10000.0));

  reset_stats();
  std::array<double, batch_count> times{};
  for (double& time : times) time = time_batch(calls);
  std::ranges::sort(times);
  result.milliseconds = times[batch_count / 2];
  result.peak_bytes = stats().peak_bytes;
  result.warm_allocations = stats().allocations;
  result.launches_per_call = stats().launches / (batch_count * calls);
  return result;
}

}  // namespace skel::bench

#include "bench/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "bench/timing.hpp"
#include "runtime/api/device_access.hpp"
#include "runtime/device/device.hpp"

namespace skel::bench {
namespace {

constexpr int batch_count = 7;
constexpr double batch_milliseconds = 25;

/// Compares a spread of elements and the last ones, where the remainders of tiles and chunks are.
template <class T>
void check(const Answer& answer, const std::vector<Array<T>>& outputs) {
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    const Array<T> flat = flatten(outputs[output]);
    const std::int64_t size = flat.size();
    if (size != answer.size)
      throw std::runtime_error(
          fmt::format("output {} has {} elements, and should have {}", output, size, answer.size));
    const auto check_from = [&](std::int64_t position, std::int64_t step) {
      for (const T value : to_vector(flat(range(position, last, step)))) {
        const Expected expected = answer.at(output, position);
        if (!(std::abs(value - expected.value) <= expected.allowed_error))
          throw std::runtime_error(fmt::format("element {} of output {} is {}, and should be {}", position,
                                               output, value, expected.value));
        position += step;
      }
    };
    check_from(0, size / answer.samples | 1);
    if (size > answer.samples) check_from(size - answer.samples, 1);
  }
}

template <class T>
std::int64_t count_bytes(const std::vector<Array<T>>& arrays) {
  std::int64_t count = 0;
  for (const Array<T>& array : arrays) count += array.size();
  return count * sizeof(T);
}

Array<float> make_on_host(const Input& recipe) {
  std::vector<float> values(recipe.shape.size());
  for (std::int64_t position = 0; float& value : values) value = static_cast<float>(recipe.at(position++));
  return array(values, recipe.shape);
}

template <class Outputs>
Measurement measure(const Workload& workload, Outputs (*record)(const Arrays&), Scale scale,
                    const Method& method) {
  std::vector<Input> recipes;
  Arrays inputs;
  for (const Shape& shape : workload.input_shapes(scale)) {
    recipes.push_back({shape, static_cast<std::uint32_t>(recipes.size()) * 0x9e3779b9u + 1});
    inputs.push_back(method.has_host_inputs ? make_on_host(recipes.back()) : recipes.back().make());
    eval(inputs.back());
  }
  synchronize();

  Measurement result{.input_bytes = count_bytes(inputs)};
  {
    Outputs outputs;
    const auto first_call = [&] {
      outputs = record(inputs);
      eval(outputs);
    };
    result.first_call_milliseconds = milliseconds(first_call, 1);
    check(workload.answer(recipes), outputs);
    result.output_bytes = count_bytes(outputs);
  }

  const auto call = [&] { eval(record(inputs)); };
  const double warm_time = milliseconds(call, 2);
  const int calls =
      method.calls.value_or(static_cast<int>(std::clamp(batch_milliseconds / warm_time, 2.0, 10000.0)));

  reset_stats();
  result.milliseconds = median_milliseconds<batch_count>(call, calls);
  result.peak_bytes = stats().peak_bytes;
  result.warm_allocations = stats().allocations;
  result.launches_per_call = stats().launches / (batch_count * calls);
  return result;
}

}  // namespace

Measurement measure(const Workload& workload, Scale scale, const Method& method) {
  return std::visit([&](auto record) { return measure(workload, record, scale, method); }, workload.record);
}

double pinned_bytes_per_millisecond(double returned_share) {
  runtime::Device& device = api::runtime_device().hardware();
  constexpr std::size_t bytes = std::size_t{1} << 30;
  const runtime::Buffer from = device.host_pool().allocate(bytes);
  const runtime::Buffer to = device.allocate(bytes);
  const auto returned_bytes = static_cast<std::size_t>(returned_share * bytes);
  const runtime::Buffer results = device.allocate(returned_bytes);
  const runtime::Buffer returned = device.host_pool().allocate(returned_bytes);
  const auto copy_both_ways = [&] {
    device.start_write(to, from.host_bytes(), {bytes});
    device.start_read(results, returned.host_bytes(), {returned_bytes}, runtime::Channel::Outward);
    device.mark(runtime::Channel::Outward).wait();
  };
  return bytes / least_milliseconds<batch_count>(copy_both_ways, 1);
}

}  // namespace skel::bench

// Checks and times points of the sweep on SKEL_DEVICE, and prints "POINT MILLISECONDS BYTES" for each.

#include <fmt/core.h>

#include <atomic>
#include <cmath>
#include <cstdio>
#include <skel/skel.hpp>
#include <thread>
#include <vector>

#include "bench/sweep_point.hpp"
#include "bench/timing.hpp"

using namespace skel;
using namespace skel::bench;

namespace {

template <class T>
Array<T> stored(const Shape& shape) {
  const Array flat = cast<T>(stored_element<Array<std::uint32_t>>(iota<std::uint32_t>(shape.size())));
  eval(flat);
  const Array result = reshape(flat, shape);
  eval(result);
  return result;
}

template <class T>
Array<T> viewed(const SweepPoint& point, const Array<T>& whole) {
  if (point.view == View::Dense) return whole;
  if (point.view == View::Transposed) return transpose(whole);
  std::vector<SliceIndex> part(whole.rank(), all);
  part.back() = point.view == View::Misaligned ? range(1, last) : range(0, last, 2);
  return slice(whole, part);
}

template <class T>
Array<T> neighbourhood_sum(const Array<T>& x, const std::vector<int>& axes) {
  std::vector<SliceIndex> centre(x.rank(), all);
  for (const int axis : axes) centre[axis] = range(1, -1);
  Array<T> total = slice(x, centre);
  for (const int axis : axes) {
    for (const SliceIndex& side : {SliceIndex(range(0, -2)), SliceIndex(range(2, last))}) {
      std::vector<SliceIndex> part = centre;
      part[axis] = side;
      total += slice(x, part);
    }
  }
  return total;
}

/// A point with its inputs.
template <class T>
class Trial {
 public:
  explicit Trial(const SweepPoint& point) : point_(point), whole_(stored<T>(point.stored_shape())) {
    if (point.operation != Operation::Broadcast) return;
    Position extents(point.shape.rank(), 1);
    extents[point.axis] = point.shape[point.axis];
    line_ = stored<T>(Shape(extents));
  }

  /// Records the operation, and hands its result to `use`.
  void record(const auto& use) const {
    const Array x = viewed(point_, whole_);
    const int axis = point_.axis;
    switch (point_.operation) {
      case Operation::Map: return use(Array<T>(x + 1));
      case Operation::Broadcast: return use(Array<T>(x + line_));
      case Operation::Sum: return use(sum(x, axis));
      case Operation::Argmax: return use(argmax(x, axis));
      case Operation::Cumsum: return use(cumsum(x, axis));
      case Operation::Transpose: return use(moveaxis(x, axis, point_.destination()));
      case Operation::Stencil: return use(neighbourhood_sum(x, point_.stencil_axes()));
      case Operation::Softmax:
        if constexpr (std::floating_point<T>) {
          const Array e = exp(x - max(x, axis, keepdims));
          return use(Array<T>(e / sum(e, axis, keepdims)));
        }
    }
    throw Error("softmax takes floats");
  }

  /// Compares the last element, where the remainders of tiles are, and a spread of others.
  void check() const {
    record([&]<class R>(const Array<R>& result) {
      eval(result);
      const std::int64_t size = result.size();
      const std::int64_t row = point_.axis < 0 ? 1 : std::int64_t{point_.shape[point_.axis]};
      const std::int64_t step = size / std::clamp<std::int64_t>((1 << 22) / row, 1, 32) | 1;
      std::int64_t flat = size - 1;
      for (const R value : to_vector(flatten(result)(range(flat, last, -step)))) {
        check_element(result.shape(), flat, value);
        flat -= step;
      }
    });
  }

  void print_time(std::string_view name) const {
    // Elements that a view skips still move, since they share cache lines with the others.
    std::int64_t bytes = (whole_.size() + line_.size()) * sizeof(T);
    record([&]<class R>(const Array<R>& result) { bytes += result.size() * sizeof(R); });
    const Work work = [&] { record([](const auto& result) { eval(result); }); };
    milliseconds(work, 1);
    const int calls = static_cast<int>(std::clamp(2 / milliseconds(work, 1), 1.0, 1000.0));
    fmt::print("{} {:.6g} {}\n", name, median_milliseconds<3>(work, calls), bytes);
    std::fflush(stdout);
  }

 private:
  template <class R>
  void check_element(const Shape& shape, std::int64_t flat, R value) const {
    Position position(shape.rank());
    std::int64_t rest = flat;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      position[axis] = rest % shape[axis];
      rest /= shape[axis];
    }
    const double expected = point_.expected(position);
    const bool agrees = std::floating_point<R> ? std::abs(value - expected) <= 2e-5 * expected
                                               : value == static_cast<R>(static_cast<std::int64_t>(expected));
    if (!agrees) throw Error(fmt::format("element {} is {}, and should be {}", flat, value, expected));
  }

  const SweepPoint& point_;
  Array<T> whole_;
  Array<T> line_;
};

/// Reports a failure and goes on, so that one point hides no others.
bool with_trial(const char* name, const auto& use) {
  try {
    const SweepPoint point(name);
    switch (point.type) {
      case ElementType::U8: use(Trial<std::uint8_t>(point)); break;
      case ElementType::I16: use(Trial<std::int16_t>(point)); break;
      case ElementType::F32: use(Trial<float>(point)); break;
      case ElementType::F64: use(Trial<double>(point)); break;
    }
    return true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "skel-bench-sweep: %s: %s\n", name, error.what());
    return false;
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("usage: skel-bench-sweep OPERATION:TYPE:SHAPE:AXIS:VIEW...\n", stderr);
    return 2;
  }
  // Compiling takes longer than all the timing does, so the checks run side by side first.
  std::atomic<int> next = 1;
  std::atomic<bool> is_good = true;
  {
    std::vector<std::jthread> threads(std::min(std::thread::hardware_concurrency(), 16U));
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = next++; i < argc; i = next++)
          if (!with_trial(argv[i], [](const auto& trial) { trial.check(); })) is_good = false;
      });
    }
  }
  for (const char* name : std::span(argv + 1, argv + argc))
    if (!with_trial(name, [&](const auto& trial) { trial.print_time(name); })) is_good = false;
  return is_good ? 0 : 1;
}

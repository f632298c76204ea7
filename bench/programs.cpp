// Times the examples' own loops on SKEL_DEVICE at a small size and a large, and prints
// "PROGRAM SIZE MILLISECONDS ANSWER" for each. peers/program_peers.py has the same programs and inputs.

#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <functional>
#include <optional>

#include "bench/input.hpp"
#include "bench/timing.hpp"
#include "examples/conjugate_gradient.hpp"
#include "examples/heat.hpp"
#include "examples/kmeans.hpp"
#include "examples/option_pricing.hpp"
#include "runtime/support/parse.hpp"

using namespace skel;
using namespace skel::examples;

namespace {

/// Runs a program from its stored inputs to an answer on the host.
using Program = std::function<double()>;

template <class T>
Array<T> input(const Shape& shape) {
  const Array values = cast<T>(bench::Input{shape}.make());
  eval(values);
  return values;
}

Program conjugate_gradient(std::int64_t side) {
  return [b = input<double>({side, side})] {
    ConjugateGradient solver(b);
    double error = 0;
    for (int step = 1; step <= 100; ++step) {
      solver.step(laplacian);
      if (step % 25 == 0) error = item(solver.error);
    }
    return std::isfinite(error) ? item(mean(solver.x)) : error;
  };
}

Program kmeans(std::int64_t count) {
  return [points = input<float>({count, 16})] {
    Array centres = points(range(0, 64));
    float inertia = 0;
    for (int step = 0; step < 10; ++step) inertia = move_centres(points, centres);
    return inertia;
  };
}

Program monte_carlo(std::int64_t paths) {
  return [paths] {
    const Array payoff = discounted_payoffs(paths);
    return to_vector(stack({mean(payoff), mean(payoff * payoff)}))[0];
  };
}

Program heat(std::int64_t side) {
  return [start = input<float>({side, side})] {
    Array plate = start;
    float residual = 0;
    for (int step = 1; step <= 200; ++step) {
      const Array next = diffuse(plate);
      if (step % 100 == 0) residual = item(max(abs(next - plate)));
      plate = next;
    }
    return residual;
  };
}

void print_times(std::string_view name, Program (*make)(std::int64_t), std::int64_t small, double large) {
  for (const std::int64_t size : {small, static_cast<std::int64_t>(large)}) {
    if (size < small) continue;
    const Program program = make(size);
    const double answer = program();
    if (!std::isfinite(answer)) throw Error(fmt::format("{} at size {} gives {}", name, size, answer));
    program();
    fmt::print("{} {} {:.6g} {:.7g}\n", name, size, bench::median_milliseconds<5>(program, 1), answer);
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::optional<unsigned> shrink = argc == 2 ? runtime::parse_unsigned(argv[1]) : std::nullopt;
  if (shrink.value_or(0) == 0) {
    std::fputs("usage: skel-bench-programs SHRINK\n", stderr);
    return 2;
  }
  try {
    const double share = 1.0 / shrink.value_or(1);
    print_times("conjugate-gradient", conjugate_gradient, 256, 4096 * std::sqrt(share));
    print_times("kmeans", kmeans, 10'000, 4'000'000 * share);
    print_times("monte-carlo", monte_carlo, 20'000, 4'000'000 * share);
    print_times("heat", heat, 256, 8192 * std::sqrt(share));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "skel-bench-programs: %s\n", error.what());
    return 1;
  }
}

// Times a sum of floats of mixed magnitude in the modes precise and reproducible, and prints their bits.

#include <fmt/core.h>

#include <bit>
#include <optional>
#include <skel/skel.hpp>

#include "bench/command.hpp"
#include "bench/timing.hpp"

using namespace skel;

namespace {

/// Both signs, and exponents from -40 to 40.
Array<float> mixed_terms(std::int64_t count) {
  const Array start = iota<std::uint32_t>(count) * 0x9e3779b9U;
  const Array hash = (start ^ (start >> 15U)) * 0x85ebca6bU;
  return bit_cast<float>((hash & 0x807fffffU) | ((((hash >> 8U) % 81U) + 87U) << 23U));
}

struct Result {
  double milliseconds;
  std::uint32_t bits;
};

Result measure(const Array<float>& x, Math mode) {
  constexpr int calls = 10;
  const MathScope scope{mode};
  const auto bits = std::bit_cast<std::uint32_t>(item(sum(x)));
  return {bench::median_milliseconds<7>([&] { eval(sum(x)); }, calls), bits};
}

void report(unsigned count, bench::DeviceNames names) {
  std::optional<std::uint32_t> first_bits;
  fmt::print("{:20}{:>14}{:>10}{:>18}{:>10}{:>8}\n", fmt::format("sum of {}", count), "precise", "bits",
             "reproducible", "bits", "ratio");
  for (const char* name : names) {
    const DeviceScope scope{name};
    const Array x = mixed_terms(count);
    eval(x);
    const Result precise = measure(x, Math::precise);
    const Result exact = measure(x, Math::reproducible);
    fmt::print("{:20}{:11.3f} ms  {:08x}{:15.3f} ms  {:08x}{:8.2f}\n", name, precise.milliseconds,
               precise.bits, exact.milliseconds, exact.bits, exact.milliseconds / precise.milliseconds);
    if (first_bits.value_or(exact.bits) != exact.bits) throw Error("the reproducible sums differ");
    first_bits = exact.bits;
  }
}

}  // namespace

int main(int argc, char** argv) {
  constexpr bench::Command command{.name = "skel-bench-reproducible", .usage = "COUNT DEVICE...", .least = 0};
  return bench::run_command(command, argc, argv, report);
}

// Times maps and sums of 16-bit and complex elements beside those of as many bytes of built-in floats.

#include <fmt/core.h>

#include <complex>
#include <skel/skel.hpp>

#include "bench/command.hpp"
#include "bench/timing.hpp"

using namespace skel;

namespace {

template <Element T>
struct Operands {
  explicit Operands(std::int64_t bytes)
      : x(cast<T>(iota(bytes / sizeof(T)) % 3 - 1)), y(cast<T>(iota(bytes / sizeof(T)) % 2)) {
    eval(x, y);
    if (item(triad()(5)) != T(4) || item(sum(x)) != T(x.size() % 3 == 0 ? 0 : -1))
      throw Error("a value is wrong");
  }

  Array<T> triad() const { return x * 3 + y; }

  Array<T> x;
  Array<T> y;
};

template <Element T, Element BuiltIn>
void compare(std::string_view name, std::int64_t bytes) {
  const Operands<T> own(bytes);
  const Operands<BuiltIn> other(bytes);
  bench::print_times(fmt::format("{} triad", name), [&] { eval(own.triad()); }, [&] { eval(other.triad()); });
  bench::print_times(fmt::format("{} sum", name), [&] { eval(sum(own.x)); }, [&] { eval(sum(other.x)); });
}

void report(unsigned shrink, bench::DeviceNames names) {
  bench::print_heading("this type", "built-in");
  for (const char* name : names) {
    const DeviceScope scope{name};
    const std::int64_t whole = current_device().name().starts_with("cuda") ? 1 << 30 : 1 << 27;
    const std::int64_t bytes = std::max<std::int64_t>(whole / shrink, 1024);
    compare<half, float>("half", bytes);
    compare<bfloat16, float>("bfloat16", bytes);
    compare<std::complex<float>, float>("complex<float>", bytes);
    compare<std::complex<double>, double>("complex<double>", bytes);
  }
}

}  // namespace

int main(int argc, char** argv) { return bench::run_command({"skel-bench-types"}, argc, argv, report); }

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <iterator>
#include <random>
#include <skel/skel.hpp>
#include <sstream>
#include <vector>

#include "runtime/api/device_access.hpp"
#include "runtime/device/device.hpp"
#include "test/faults/subject.hpp"

namespace skel::test {
namespace {

/// Each digit of `number`, in base 6, is an operation. `Value` is a number or an array of them.
template <class Value>
Value expression(std::int64_t number, Value x, unsigned scalar) {
  for (++number; number > 0; number /= 6) {
    switch (number % 6) {
      case 0: x = x + scalar; break;
      case 1: x = x * scalar; break;
      case 2: x = x ^ scalar; break;
      case 3: x = scalar - x; break;
      case 4: x = x * x + x; break;
      default: x = x ^ (x >> 3U);
    }
  }
  return x;
}

/// What is mapped as executable and is no file's.
std::size_t generated_code_bytes() {
  std::size_t total = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::istringstream stream(line);
    const std::vector<std::string> columns{std::istream_iterator<std::string>(stream), {}};
    const std::string& range = columns[0];
    if (columns.size() == 5 && columns[1][2] == 'x')
      total += std::stoul(range.substr(range.find('-') + 1), nullptr, 16) - std::stoul(range, nullptr, 16);
  }
  return total;
}

std::size_t resident_bytes() {
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

void print_memory() {
  runtime::Pool& pool = api::runtime_device().pool();
  fmt::print("resident {}\npooled {}\n", resident_bytes(), pool.usage().unused);
  // Its blocks come from the heap, and would hide a small leak.
  pool.trim(0);
  const auto heap = mallinfo2();
  fmt::print("heap {}\ncode {}\n", heap.uordblks + heap.hblkhd, generated_code_bytes());
}

}  // namespace

void soak(std::int64_t evaluations, std::int64_t expressions) {
  std::minstd_rand random;
  std::vector<unsigned> values(1 << 15);
  for (unsigned& value : values) value = random();
  for (std::int64_t done = 0; done < evaluations;) {
    const std::int64_t rows = 2 + random() % 100;
    const std::int64_t columns = 2 + random() % 300;
    const std::int64_t number = done * expressions / evaluations;
    const auto scalar = static_cast<unsigned>(random());
    const Array x = array(std::span(values).first(rows * columns), {rows, columns});
    require(to_vector(expression(number, x, scalar)).back() ==
                expression(number, values[rows * columns - 1], scalar),
            fmt::format("expression {} is right", number));
    if (++done % (evaluations / 10) == 0) print_memory();
  }
}

}  // namespace skel::test

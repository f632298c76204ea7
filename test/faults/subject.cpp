// What the tests in this folder run, on SKEL_DEVICE. It prints lines of "name value".

#include "test/faults/subject.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <numeric>
#include <skel/runtime.hpp>
#include <skel/skel.hpp>
#include <vector>

#include "compiler/jit/plan_cache.hpp"

namespace skel::test {
namespace {

using Ints = std::vector<int>;

Ints scrambled(std::size_t count) {
  Ints values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<int>(i * 7919 % 1000);
  return values;
}

/// A map, a reduction, and a sort of several kernels.
void check_arrays(std::size_t count, int factor) {
  Ints values = scrambled(count);
  const Array x = array(values);
  for (int& value : values) value = value * factor + 1;
  require(to_vector(x * factor + 1) == values, "a map is right");
  require(item(sum(x * factor + 1)) == std::reduce(values.begin(), values.end()), "a sum is right");
  std::ranges::sort(values);
  require(to_vector(sort(x * factor + 1)) == values, "a sort is right");
}

/// Graphs that differ in one thing.
void print_alike(std::string_view which) {
  const Array<float> x{6};
  const Array<float> y{4};
  const Array<float> result = which == "add" ? Array(x + y)
                              : which == "subtract"
                                  ? Array(x - y)
                                  : map(opencl_function<float(float, float)>(std::string(which)), x, y);
  fmt::print("result {}\n", item(result));
}

void print_kernel_result(const std::string& path, const std::string& arguments) {
  const ProgramKind kind = path.ends_with(".cu") ? ProgramKind::cuda : ProgramKind::opencl;
  const Program program = Program::load(path, {.size = 1, .kind = kind, .compiler_arguments = arguments});
  const Buffer result = program.buffer<int>();
  program.kernel("store", result).launch();
  fmt::print("result {}\n", result.read().front());
}

void attempt(std::string_view name, const std::function<void()>& work) {
  std::string_view outcome = "done";
  try {
    work();
  } catch (const Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    outcome = dynamic_cast<const DeviceError*>(&error)    ? "DeviceError"
              : dynamic_cast<const MemoryError*>(&error)  ? "MemoryError"
              : dynamic_cast<const CompileError*>(&error) ? "CompileError"
                                                          : "Error";
  }
  fmt::print("{} {}\n", name, outcome);
}

/// Does `work` twice on a device that may fail at any point, between making arrays and reading them.
void survive(const std::string& name, const std::function<void(const Array<int>&)>& work) {
  const Ints values = scrambled(100'000);
  const DeviceScope on_host(device("cpu"));
  const Array pending_on_host = array(values) + 1;
  Array<int> kept;
  attempt("copy", [&] {
    kept = to(array(values), device(name));
    eval(kept);
  });
  for (const char* turn : {"work", "again"}) attempt(turn, [&] { work(kept); });
  if (kept.size() != 0)
    attempt("read", [&] { require(to_vector(kept) == values, "an array kept its values"); });
  require(item(pending_on_host(1)) == values[1] + 1, "the CPU still works");
}

void sort_and_wait(const Array<int>& x) {
  eval(sort(x));
  synchronize();
}

void run_kernel(const Array<int>& x, const char* text, ProgramKind kind) {
  const Program program(text, {.device = x.device(), .size = 1, .kind = kind});
  const Buffer result = program.buffer<int>();
  program.kernel("store", result).launch();
  result.read();
}

void run(const std::vector<std::string>& words) {
  const std::string& command = words.at(0);
  if (command == "device") {
    fmt::print("device {}\n", current_device().name());
  } else if (command == "arrays") {
    check_arrays(std::stoul(words.at(1)), std::stoi(words.at(2)));
  } else if (command == "alike") {
    print_alike(words.at(1));
  } else if (command == "kernel") {
    print_kernel_result(words.at(1), words.at(2));
  } else if (command == "survive") {
    survive(words.at(1), sort_and_wait);
  } else if (command == "survive-kernel") {
    const ProgramKind kind = words.at(2) == "cuda" ? ProgramKind::cuda : ProgramKind::opencl;
    survive(words.at(1), [&](const Array<int>& x) { run_kernel(x, words.at(3).c_str(), kind); });
  } else if (command == "allocations") {
    fail_each_allocation();
  } else if (command == "new-plans") {
    fail_allocations_of_new_plans();
  } else if (command == "soak") {
    if (words.size() > 3) jit::set_plan_limit(std::stoul(words[3]));
    soak(std::stol(words.at(1)), std::stol(words.at(2)));
  } else {
    throw std::invalid_argument("there is no command " + command);
  }
  fmt::print("compiles {}\n", stats().compiles);
}

}  // namespace
}  // namespace skel::test

int main(int argc, char** argv) {
  try {
    skel::test::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

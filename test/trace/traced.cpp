// The program that trace_test.py watches. Its argument says what to do.

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <skel/device_info.hpp>
#include <skel/runtime.hpp>
#include <skel/skel.hpp>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

using namespace skel;

namespace {

constexpr const char* kernels = R"(
kernel void negate(global int* values) { values[get_global_id(0)] *= -1; }
kernel void increment(global int* values) { ++values[get_global_id(0)]; }
)";

Array<float> slow(const Array<float>& x, int trips) {
  const auto step = [](auto, auto value) { return std::tuple(cos(value)); };
  return map([&](auto value) { return std::get<0>(for_loop(0, trips, step, value)); }, x);
}

void work() {
  const Array x = array(std::vector<float>(1000, 1));
  to_vector(slow(x, 1));
  const auto start = std::chrono::steady_clock::now();
  eval(slow(x, current_device().info().device_class == DeviceClass::gpu ? 200'000 : 5'000));
  synchronize();
  std::cout << (std::chrono::steady_clock::now() - start) / std::chrono::microseconds(1) << '\n';

  std::thread([] {
    pthread_setname_np(pthread_self(), "\"a\\b\n\xc3\xa9\xe2\x82");
    const Program program(kernels, {.size = 4});
    program.kernel("negate", program.buffer<int>()).launch();
  }).join();
  std::vector values{1, 2};
  Environment tasks({.workers = 1});
  tasks.load_text(kernels);
  tasks.submit("increment", {.global = 2}, in_out(values)).wait();

  // Nothing waits for this one.
  eval(map(opencl_function<float(float)>("float knee(float v) { return v / 4; }", "knee"), x));
}

void have_children(const char* program) {
  item(sum(sqrt(iota<float>(9))));
  if (fork() == 0) {
    item(sum(exp(iota<float>(9))));
    _exit(0);
  }
  wait(nullptr);
  if (fork() == 0) _exit(execl(program, program, "brief", nullptr));
  wait(nullptr);
  item(sum(tan(iota<float>(9))));
}

void draw() {
  const Array x = array(std::vector<float>(1 << 20, 1), {1024, 1024});
  const Array<float> centred = x - mean(x);
  std::cout << explain(graphviz, sort(centred), scatter_add(x, iota(1024), centred), to(x, "cpu*2") + 1.0f);
}

}  // namespace

int main(int /*count*/, char** arguments) try {
  const std::string task = arguments[1];
  if (task == "open") current_device();
  if (task == "work") work();
  if (task == "children") have_children(arguments[0]);
  if (task == "brief") item(sum(sin(iota<float>(9))));
  if (task == "draw") draw();
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 3;
}

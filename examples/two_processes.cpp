// Two processes work on one shared buffer: the first fills it, and the second waits for that and doubles it.

#include <sys/wait.h>
#include <unistd.h>

#include <skel/runtime.hpp>

#include "examples/example.hpp"

using namespace skel;
using namespace skel::examples;

namespace {

constexpr std::size_t count = 100;
constexpr const char* kernels = R"(
kernel void ramp(global float* out) { out[get_global_id(0)] = get_global_id(0); }
kernel void twice(global float* values) { values[get_global_id(0)] *= 2; }
)";

std::string name_for(std::int64_t owner) { return fmt::format("ramp of {}", owner); }

/// Runs this program again. Any other process of the user's would do, if it were told the two numbers.
bool run_second_process(const SharedTask& task) {
  const std::string owner = std::to_string(task.process());
  const std::string id = std::to_string(task.id());
  if (fork() == 0) {
    execl("/proc/self/exe", "two-processes", "--owner", owner.c_str(), "--task", id.c_str(), nullptr);
    _exit(1);
  }
  int status = 0;
  return wait(&status) > 0 && status == 0;
}

void first_process(Environment& tasks) {
  const auto data = SharedBuffer<float>::create(name_for(getpid()), count);
  const SharedTask filling(tasks.submit("ramp", {.global = count}, output(data)));
  check("the second process succeeds", run_second_process(filling));

  bool is_doubled = true;
  for (std::size_t i = 0; i < count; ++i) is_doubled &= data[i] == static_cast<float>(2 * i);
  check("the buffer holds 0, 2, ..., 198", is_doubled);
}

void second_process(Environment& tasks, int owner, std::uint64_t filling) {
  const auto data = SharedBuffer<float>::attach(name_for(owner));
  SharedTask::attach(owner, filling).wait();
  tasks.submit("twice", {.global = count}, in_out(data)).wait();
}

}  // namespace

void run(CommandLine& line) {
  const std::int64_t owner = line.number("owner", 0, 0);
  const std::int64_t task = line.number("task", 0, 0);
  line.finish();

  Environment tasks;
  tasks.load_text(kernels);
  if (owner == 0)
    first_process(tasks);
  else
    second_process(tasks, static_cast<int>(owner), task);
}

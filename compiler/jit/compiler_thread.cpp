#include "compiler/jit/compiler_thread.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <future>
#include <system_error>

#include "runtime/cpu/float_environment.hpp"
#include "runtime/support/side_by_side.hpp"
#include "skel/error.hpp"

namespace skel::jit {
namespace {

/// Address space only: pages are touched as they are needed.
constexpr std::size_t stack_bytes = std::size_t{32} << 20;

using Task = std::packaged_task<void()>;

void* run_task(void* task) {
  pthread_setname_np(pthread_self(), "skel-compiler");
  const runtime::DefaultFloatEnvironment environment;
  (*static_cast<Task*>(task))();
  return nullptr;
}

}  // namespace

void on_compiler_thread(const std::function<void()>& work) {
  Task task(work);
  std::future<void> outcome = task.get_future();
  // `std::thread` cannot set the size of its stack.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  const int status = pthread_create(&thread, &attributes, run_task, &task);
  pthread_attr_destroy(&attributes);
  if (status != 0)
    throw MemoryError(
        fmt::format("cannot start the compiler's thread: {}", std::generic_category().message(status)));
  pthread_join(thread, nullptr);
  outcome.get();
}

void side_by_side(std::size_t count, const std::function<void(std::size_t)>& job) {
  if (count == 1) return job(0);
  runtime::side_by_side(count, [&](std::size_t k) { on_compiler_thread([&] { job(k); }); });
}

}  // namespace skel::jit

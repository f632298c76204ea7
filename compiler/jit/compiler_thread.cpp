#include "compiler/jit/compiler_thread.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <system_error>
#include <vector>

#include "runtime/cpu/float_environment.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "skel/error.hpp"

namespace skel::jit {
namespace {

/// Address space only: pages are touched as they are needed.
constexpr std::size_t stack_bytes = std::size_t{32} << 20;

using Task = std::packaged_task<void()>;

void* run_task(void* task) {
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
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t k = next++; k < count; k = next++) job(k);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>(count, runtime::configured_thread_count()))
    helpers.push_back(std::async([&] { on_compiler_thread(work); }));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace skel::jit

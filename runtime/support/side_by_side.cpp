#include "runtime/support/side_by_side.hpp"

#include <atomic>
#include <future>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"

namespace skel::runtime {

void side_by_side(std::size_t count, const std::function<void(std::size_t)>& job) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t k = next++; k < count; k = next++) job(k);
  };
  // A helper that gets no thread is deferred, and finds nothing left to do.
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < count && std::ssize(helpers) + 1 < configured_thread_count())
    helpers.push_back(std::async(work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace skel::runtime

#include "runtime/buffers/claims.hpp"

#include <pthread.h>

#include <algorithm>
#include <iterator>

#include "runtime/buffers/completion.hpp"

namespace skel::runtime {
namespace {

bool is_over(const std::shared_ptr<Completion>& task) { return !task || task->is_over(); }

}  // namespace

std::mutex& Claims::mutex() {
  static std::mutex& instance = []() -> std::mutex& {
    constexpr auto unlock = [] { mutex().unlock(); };
    pthread_atfork([] { mutex().lock(); }, unlock, unlock);
    return *new std::mutex;
  }();
  return instance;
}

void Claims::tidy(Range range) {
  auto entry = segments_.upper_bound(range.begin);
  if (entry != segments_.begin()) --entry;
  for (const Segment* before = nullptr; entry != segments_.end() && entry->first < range.end;) {
    Segment& segment = entry->second;
    if (is_over(segment.writer)) segment.writer = nullptr;
    while (!segment.readers.empty() && is_over(segment.readers.back())) segment.readers.pop_back();
    if (before && *before == segment)
      entry = segments_.erase(entry);
    else
      before = &entry++->second;
  }
}

Claims::Segments::iterator Claims::split_at(std::size_t position) {
  const auto next = segments_.upper_bound(position);
  if (next == segments_.begin()) return segments_.try_emplace(next, position);
  return segments_.try_emplace(next, position, std::prev(next)->second);
}

void Claims::find_conflicts(Range range, Use use, Tasks& found) const {
  auto entry = segments_.upper_bound(range.begin);
  if (entry != segments_.begin()) --entry;
  for (; entry != segments_.end() && entry->first < range.end; ++entry) {
    const auto& [writer, readers] = entry->second;
    if (!is_over(writer)) found.push_back(writer);
    if (use != Use::Read) std::ranges::remove_copy_if(readers, std::back_inserter(found), is_over);
  }
}

void Claims::add(Range range, Use use, const std::shared_ptr<Completion>& task, Tasks& earlier) {
  if (range.size() == 0) return;
  tidy(range);
  find_conflicts(range, use, earlier);
  std::erase(earlier, task);
  has_any_.store(true, std::memory_order_release);

  const auto first = split_at(range.begin);
  const auto last = split_at(range.end);
  if (use != Use::Read) {
    segments_.erase(std::next(first), last);
    first->second = {.writer = task};
    return;
  }
  for (auto entry = first; entry != last; ++entry) {
    Tasks& readers = entry->second.readers;
    if (readers.size() == readers.capacity()) {
      std::erase_if(readers, is_over);
      // Room for as many again keeps these sweeps at a constant cost a task.
      readers.reserve(2 * readers.size());
    }
    readers.push_back(task);
  }
}

void Claims::wait_for_some(Range range, Use use) {
  Tasks earlier;
  std::unique_lock lock(mutex());
  find_conflicts(range, use, earlier);
  lock.unlock();
  for (const auto& task : earlier) task->wait();

  lock.lock();
  tidy(range);
  while (!segments_.empty() && segments_.begin()->second == Segment()) segments_.erase(segments_.begin());
  has_any_.store(!segments_.empty(), std::memory_order_release);
}

}  // namespace skel::runtime

#pragma once

#include <pthread.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace skel::runtime {

/// The process's values of one type that were asked for most lately, by key. Any thread may use it.
template <class T>
class Recent {
 public:
  /// Threads that want the same missing value wait for one to make it. If `make` throws, the next tries.
  template <class Make>
  static std::shared_ptr<T> get(const std::string& key, const Make& make) {
    const std::shared_ptr<Entry> entry = instance()->find(key);
    const std::lock_guard lock(entry->mutex);
    if (!entry->value) entry->value = make();
    return entry->value;
  }

 private:
  static constexpr std::size_t capacity = 256;

  struct Entry {
    std::mutex mutex;
    std::shared_ptr<T> value;
    std::uint64_t last_use = 0;
  };

  /// Never destroyed. A child starts afresh, since the threads that held the locks are gone.
  static Recent*& instance() {
    static Recent* current = [] {
      pthread_atfork(nullptr, nullptr, [] { instance() = new Recent; });
      return new Recent;
    }();
    return current;
  }

  std::shared_ptr<Entry> find(const std::string& key) {
    std::shared_ptr<Entry> evicted;  // Outlives the lock: a module waits for its device as it goes.
    const std::lock_guard lock(mutex_);
    if (entries_.size() == capacity && !entries_.contains(key)) {
      const auto oldest =
          std::ranges::min_element(entries_, {}, [](const auto& pair) { return pair.second->last_use; });
      evicted = std::move(oldest->second);
      entries_.erase(oldest);
    }
    std::shared_ptr<Entry>& entry = entries_[key];
    if (!entry) entry = std::make_shared<Entry>();
    entry->last_use = ++uses_;
    return entry;
  }

  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<Entry>> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace skel::runtime

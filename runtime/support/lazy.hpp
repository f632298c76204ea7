#pragma once

#include <atomic>
#include <mutex>

namespace skel::runtime {

/// A value that is made on first use and never destroyed, so that static destructors may still use it.
template <class T>
class Lazy {
 public:
  /// If `make` throws, the next call tries again.
  template <class Make>
  T& get(const Make& make) {
    if (T* value = peek()) return *value;
    const std::lock_guard lock(mutex_);
    if (!peek()) value_.store(new T(make()), std::memory_order_release);
    return *peek();
  }

  /// The value, if it has been made.
  T* peek() const { return value_.load(std::memory_order_acquire); }

 private:
  std::atomic<T*> value_ = nullptr;
  std::mutex mutex_;
};

}  // namespace skel::runtime

#pragma once

#include <cstddef>
#include <memory>

#include "skel/runtime/buffer.hpp"

namespace skel {

/// Gives each pass of a loop the buffers that the pass before it had, with their contents.
///
/// A request is known by its thread, that thread's counter, its length and the size of its elements. The
/// cache lets go of its buffers when it is destroyed.
class BufferCache {
 public:
  class Passes;

  explicit BufferCache(Device device = current_device());
  BufferCache(BufferCache&&) noexcept;
  BufferCache& operator=(BufferCache&&) noexcept;
  ~BufferCache();

  /// Raises the counter. A new buffer holds zeros.
  template <Plain T>
  Buffer<T> request(std::size_t size) {
    return Buffer<T>::from_part(request(sizeof(T), size));
  }

  /// Each thread has one counter, for all caches.
  static std::size_t counter();
  static void set_counter(std::size_t value);

  /// The numbers in [from, to], both ends included, for a `for` loop. Before each pass, and however the
  /// loop ends, the counter returns to the value that it has now.
  static Passes passes(std::size_t from, std::size_t to);
  static Passes passes(std::size_t to);

 private:
  struct State;

  detail::BufferPart request(std::size_t unit, std::size_t count);

  std::unique_ptr<State> state_;
};

class BufferCache::Passes {
 public:
  struct End {};

  class Iterator {
   public:
    std::size_t operator*() const { return pass_; }
    bool operator==(End) const { return is_over_; }
    Iterator& operator++() {
      set_counter(passes_->entry_);
      is_over_ = pass_++ == passes_->to_;
      return *this;
    }

   private:
    friend Passes;
    explicit Iterator(const Passes& passes)
        : passes_(&passes), pass_(passes.from_), is_over_(passes.from_ > passes.to_) {}

    const Passes* passes_;
    std::size_t pass_;
    bool is_over_;
  };

  Passes(std::size_t from, std::size_t to) : from_(from), to_(to) {}
  ~Passes() { set_counter(entry_); }
  Passes(const Passes&) = delete;
  Passes& operator=(const Passes&) = delete;

  Iterator begin() const {
    set_counter(entry_);
    return Iterator(*this);
  }
  End end() const { return {}; }

 private:
  std::size_t from_;
  std::size_t to_;
  std::size_t entry_ = counter();
};

inline BufferCache::Passes BufferCache::passes(std::size_t from, std::size_t to) { return {from, to}; }
inline BufferCache::Passes BufferCache::passes(std::size_t to) { return {0, to}; }

}  // namespace skel

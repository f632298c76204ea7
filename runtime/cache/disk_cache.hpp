#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

// Keeps what compilers make for later processes, where SKEL_CACHE_DIR and SKEL_CACHE_SIZE say. Any thread may
// use it. All of it throws `Error` if SKEL_CACHE_SIZE is not a size, and for no other reason.
namespace skel::runtime {

bool has_disk_cache();

/// A place in the disk cache.
class CacheSlot {
 public:
  /// One that never holds anything.
  CacheSlot() = default;
  /// The parts are all that the value depends on, but for the runtime's build. The first says what it is.
  explicit CacheSlot(std::initializer_list<std::string_view> key_parts);

  explicit operator bool() const { return !key_.empty(); }

  std::optional<std::string> find() const;
  void store(std::string_view value) const;
  std::string find_or(const std::function<std::string()>& make) const;

 private:
  std::string key_;
};

}  // namespace skel::runtime

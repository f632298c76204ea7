#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace skel::runtime {

/// Values by key, a file each, for any number of threads and processes.
///
/// Nobody locks, so nobody waits. A file is written under another name and then renamed, and its checksum
/// catches what a crash may still leave. No failure of the file system is an error: the value is just absent.
/// Since values are code, a folder that is not closed to other users is neither read nor written.
class CacheFolder {
 public:
  /// Each entry counts as a whole number of these.
  static constexpr std::size_t block_bytes = 4096;

  /// The folder is made when it is first written to.
  CacheFolder(std::filesystem::path path, std::size_t capacity_bytes)
      : path_(std::move(path)), capacity_blocks_(capacity_bytes / block_bytes) {}

  std::optional<std::string> find(std::string_view key) const;
  /// Once the entries exceed the capacity, those unused for longest go, until a quarter of it is free.
  void store(std::string_view key, std::string_view value) const;

 private:
  std::filesystem::path path_;
  std::size_t capacity_blocks_;
};

}  // namespace skel::runtime

#pragma once

#include <sys/types.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace skel::runtime::ipc {

/// Shared memory that only this user can attach. It is a System V segment that is removed as soon as it is
/// made, so the kernel frees it when its last process detaches, however that ends.
///
/// A name is a symbolic link in the runtime folder that holds the key. One that a killed process left behind
/// is removed by the next process to make or look up a name.
class Segment {
 public:
  /// The system reuses ids, but hardly for the same creator.
  struct Key {
    int id;
    pid_t creator;

    bool is_alive() const;
    auto operator<=>(const Key&) const = default;
  };

  /// Zeros. Throws `MemoryError`.
  explicit Segment(std::size_t bytes);
  ~Segment();
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;

  /// Null if nothing alive has the name. Throws `FileError` if the runtime folder is not private.
  static std::unique_ptr<Segment> attach(const std::string& name);
  /// Takes the name, a file name, from any other segment. Throws `FileError`.
  void publish(const std::string& name);
  /// Gives up the name, if it still has it.
  void withdraw() const;

  Key key() const { return key_; }
  std::span<std::byte> bytes() const { return bytes_; }

 private:
  Segment(Key key, std::span<std::byte> bytes) : key_(key), bytes_(bytes) {}

  Key key_{};
  std::span<std::byte> bytes_;
  std::string folder_;
  std::string name_;
};

}  // namespace skel::runtime::ipc

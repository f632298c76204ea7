#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>

#include "runtime/ipc/segment.hpp"

namespace skel::runtime::ipc {

/// How one process's latest shared tasks stand, in memory that the user's other processes can read.
class TaskTable {
 public:
  static constexpr std::uint64_t capacity = 16384;

  /// This process's, which lasts until it ends.
  static std::shared_ptr<TaskTable> own();
  /// Null if that process has none.
  static std::shared_ptr<TaskTable> of(pid_t process);
  explicit TaskTable(std::unique_ptr<Segment> memory) : memory_(std::move(memory)) {}

  // For the owner.
  /// Gives a new task's id. Throws `MemoryError` if all in the table are unfinished.
  std::uint64_t add();
  void end(std::uint64_t id, const std::exception_ptr& error) noexcept;

  bool has(std::uint64_t id) const;
  /// Whether there is nothing more to wait for.
  bool is_settled(std::uint64_t id) const;
  /// Throws the task's error, or `Error` if its outcome cannot be known.
  void wait(std::uint64_t id) const;

 private:
  struct Layout;
  Layout& layout() const;

  std::unique_ptr<Segment> memory_;
  std::mutex mutex_;
  std::uint64_t next_id_ = 0;
};

}  // namespace skel::runtime::ipc

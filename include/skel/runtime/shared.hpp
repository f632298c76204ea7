#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "skel/runtime/arguments.hpp"
#include "skel/runtime/future.hpp"

// Buffers and tasks that the processes of one user share, on one machine.
namespace skel {

namespace runtime::ipc {
class TaskTable;
}

namespace detail::buffers {

BufferPart create_shared(std::string_view name, PlainType type, std::size_t count);
BufferPart attach_shared(std::string_view name, PlainType type, std::optional<std::size_t> count);

}  // namespace detail::buffers

/// A buffer on the CPU in named, shared memory, which lasts while any process has a handle to it.
/// A task's writes are in that memory when the task is over. Only a `SharedTask` orders two processes.
template <Plain T>
class SharedBuffer : public Buffer<T> {
 public:
  SharedBuffer() = default;

  /// Zeros. Any older buffer loses the name, and stays as it is for those who have it.
  static SharedBuffer create(std::string_view name, std::size_t size) {
    return SharedBuffer(detail::buffers::create_shared(name, detail::plain_type_of<T>, size));
  }
  /// Throws `ArgumentError` if there is none, or if it has another element type, or another size than is
  /// given.
  static SharedBuffer attach(std::string_view name, std::optional<std::size_t> size = {}) {
    return SharedBuffer(detail::buffers::attach_shared(name, detail::plain_type_of<T>, size));
  }

  /// Leaves this handle with no buffer.
  void detach() { *this = {}; }

 private:
  explicit SharedBuffer(detail::BufferPart part) : Buffer<T>(Buffer<T>::from_part(std::move(part))) {}
};

// A task's arguments that attach to a shared buffer, for as long as the task needs it.

template <Plain T>
KernelArgument shared_input(std::string_view name, std::size_t size) {
  return input(SharedBuffer<T>::attach(name, size));
}
template <Plain T>
KernelArgument shared_output(std::string_view name, std::size_t size) {
  return output(SharedBuffer<T>::attach(name, size));
}
template <Plain T>
KernelArgument shared_in_out(std::string_view name, std::size_t size) {
  return in_out(SharedBuffer<T>::attach(name, size));
}

/// A task that other processes can wait for. It can be attached until its process ends, or has shared 16,384
/// later ones.
class SharedTask {
 public:
  /// Shares one of this process's tasks. Ids count up from 0.
  explicit SharedTask(const Future& task);
  /// Throws `ArgumentError` if there is no such task.
  static SharedTask attach(int process, std::uint64_t id);

  /// The id of the process that owns it.
  int process() const { return process_; }
  std::uint64_t id() const { return id_; }

  /// Whether `wait` would return or throw at once.
  bool is_ready() const;
  /// Returns when the outputs are valid. Throws what the task did, or `Error` if its process ended first.
  void wait() const;

 private:
  SharedTask(std::shared_ptr<runtime::ipc::TaskTable> table, int process, std::uint64_t id)
      : table_(std::move(table)), process_(process), id_(id) {}

  std::shared_ptr<runtime::ipc::TaskTable> table_;
  int process_;
  std::uint64_t id_;
};

}  // namespace skel

#pragma once

#include <string>

#include "runtime/memory/buffer.hpp"
#include "runtime/opencl/loader.hpp"
#include "runtime/support/lazy.hpp"

namespace skel::runtime::opencl {

inline cl_mem to_handle(NativeMemory memory) { return reinterpret_cast<cl_mem>(memory); }
inline NativeMemory to_native(cl_mem handle) {
  return NativeMemory{reinterpret_cast<std::uintptr_t>(handle)};
}

/// One device with its context and in-order queues, which are made on first use.
class Queue {
 public:
  struct Handles {
    cl_context context;
    cl_command_queue queue;
    /// For copies that overlap the work of `queue`.
    cl_command_queue inward;
    cl_command_queue outward;
    Buffer tickets;
  };

  Queue(std::string name, cl_device_id device) : name_(std::move(name)), device_(device) {}
  /// That of a logical device, in the same context.
  Queue(std::string name, Queue& hardware)
      : name_(std::move(name)), device_(hardware.device_), hardware_(&hardware) {}

  const Loader& loader() const { return loader_; }
  const std::string& name() const { return name_; }
  cl_device_id device() const { return device_; }
  bool is_started() const { return handles_.peek() && !loader_.library.is_inherited(); }
  void check(cl_int status, std::string_view action) const { opencl::check(status, name_, action); }

  /// Throws `DeviceError` in a forked child.
  const Handles& handles();

  /// Makes this thread wait for the queue when it ends or calls `exit`. A platform may still be compiling
  /// a launch on threads of its own, and crashes if the static destructors run meanwhile. Only
  /// thread-local destructors are sure to come before all of those.
  void finish_before_thread_ends();

  template <class T>
  T query(cl_device_info key) const {
    T value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression,bugprone-multi-level-implicit-pointer-conversion): handles.
    check(loader_.device_info(device_, key, sizeof value, &value, nullptr), "describe itself");
    return value;
  }
  std::string query_text(cl_device_info key) const;

 private:
  cl_context create_context() const;
  Handles start() const;

  const Loader& loader_ = Loader::instance();
  std::string name_;
  cl_device_id device_;
  Queue* hardware_ = nullptr;
  Lazy<Handles> handles_;
};

}  // namespace skel::runtime::opencl

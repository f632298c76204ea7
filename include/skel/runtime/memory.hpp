#pragma once

#include <cstdint>
#include <type_traits>

#include "skel/device.hpp"
#include "skel/error.hpp"

// What describes the memory behind a buffer.
namespace skel {

/// A buffer that is on another device than the operation needs. Nothing is wrong with either device.
struct WrongDeviceError : DeviceError {
  using DeviceError::DeviceError;
};

/// A promise about what kernels do with a buffer. The host may always read and write it.
enum class BufferAccess : std::uint8_t { read_write, read_only, write_only };

enum class Ownership : std::uint8_t {
  owned,
  /// From a `BufferCache`.
  cached,
  /// Someone else frees the memory.
  wrapped,
  /// From `Buffer::single`.
  single_value,
  /// From `Environment::register_buffer`.
  registered,
};

/// A host address, a `CUdeviceptr`, a `cl_mem`, or a driver's context or queue.
class NativeHandle {
 public:
  NativeHandle() = default;
  template <class Object>
  NativeHandle(Object* pointer) : bits_(reinterpret_cast<std::uintptr_t>(pointer)) {}
  explicit NativeHandle(std::uintptr_t bits) : bits_(bits) {}

  /// As in `as<float*>()`, `as<CUdeviceptr>()` or `as<cl_mem>()`.
  template <class Handle>
  Handle as() const {
    if constexpr (std::is_pointer_v<Handle>)
      return reinterpret_cast<Handle>(bits_);
    else
      return static_cast<Handle>(bits_);
  }
  bool operator==(const NativeHandle&) const = default;

 private:
  std::uintptr_t bits_ = 0;
};

/// A `CUcontext` and a `CUstream`, or a `cl_context` and a `cl_command_queue`. They remain skel's.
struct NativeQueue {
  NativeHandle context;
  NativeHandle queue;
};

/// Throws `DeviceError` unless CUDA or OpenCL drives the device.
NativeQueue native_queue(Device device);

}  // namespace skel

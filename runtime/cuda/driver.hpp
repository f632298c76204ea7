#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/support/driver_library.hpp"

// The part of the CUDA driver API that skel uses, declared here so that building needs no toolkit.
namespace skel::runtime::cuda {

enum class Result : int { Success = 0, OutOfMemory = 2 };
enum class DeviceId : int {};
enum class DevicePointer : std::uint64_t {};
using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;

enum class Attribute : int { L2CacheSize = 38, CapabilityMajor = 75, CapabilityMinor = 76 };
enum class JitOption : int { ErrorLogBuffer = 5, ErrorLogBufferSize = 6 };
enum class StreamFlags : unsigned { NonBlocking = 1 };
/// The keys in the `extra` list of `cuLaunchKernel`.
enum class LaunchKey : std::uintptr_t { End = 0, BufferPointer = 1, BufferSize = 2 };

// clang-format off
#define SKEL_CUDA_FUNCTIONS(X)                                                                               \
  X(init,               cuInit,                   unsigned)                                                  \
  X(error_name,         cuGetErrorName,           Result, const char**)                                      \
  X(error_string,       cuGetErrorString,         Result, const char**)                                      \
  X(device_count,       cuDeviceGetCount,         int*)                                                      \
  X(device_at,          cuDeviceGet,              DeviceId*, int)                                            \
  X(device_name,        cuDeviceGetName,          char*, int, DeviceId)                                      \
  X(device_attribute,   cuDeviceGetAttribute,     int*, Attribute, DeviceId)                                 \
  X(device_memory,      cuDeviceTotalMem_v2,      std::size_t*, DeviceId)                                    \
  X(retain_context,     cuDevicePrimaryCtxRetain, ContextHandle*, DeviceId)                                  \
  X(get_context,        cuCtxGetCurrent,          ContextHandle*)                                            \
  X(set_context,        cuCtxSetCurrent,          ContextHandle)                                             \
  X(create_stream,      cuStreamCreate,           StreamHandle*, StreamFlags)                                \
  X(synchronize_stream, cuStreamSynchronize,      StreamHandle)                                              \
  X(allocate,           cuMemAlloc_v2,            DevicePointer*, std::size_t)                               \
  X(free,               cuMemFree_v2,             DevicePointer)                                             \
  X(allocate_pinned,    cuMemAllocHost_v2,        void**, std::size_t)                                       \
  X(fill_words,         cuMemsetD32Async,         DevicePointer, unsigned, std::size_t, StreamHandle)        \
  X(copy_to_device,     cuMemcpyHtoDAsync_v2,     DevicePointer, const void*, std::size_t, StreamHandle)     \
  X(copy_to_host,       cuMemcpyDtoHAsync_v2,     void*, DevicePointer, std::size_t, StreamHandle)           \
  X(load_module,        cuModuleLoadDataEx,       ModuleHandle*, const void*, unsigned, JitOption*, void**)  \
  X(unload_module,      cuModuleUnload,           ModuleHandle)                                              \
  X(find_function,      cuModuleGetFunction,      FunctionHandle*, ModuleHandle, const char*)                \
  X(launch,             cuLaunchKernel,           FunctionHandle, unsigned, unsigned, unsigned, unsigned,    \
                                                  unsigned, unsigned, unsigned, StreamHandle, void**, void**)
// clang-format on

struct Driver {
  /// Loads and starts the driver. Throws `DeviceError`.
  static const Driver& instance();

  /// The driver's name for an error, and its meaning.
  std::string describe(Result result) const;
  /// Throws `MemoryError` or `DeviceError` unless `result` is a success. `action` reads as "launch a kernel".
  void check(Result result, std::string_view device, std::string_view action) const {
    if (result != Result::Success) fail(result, device, action);
  }
  [[noreturn]] void fail(Result result, std::string_view device, std::string_view action) const;

  DriverLibrary library{"libcuda.so.1", "install NVIDIA's driver"};
#define SKEL_CUDA_MEMBER(member, symbol, ...) \
  DriverFunction<Result(__VA_ARGS__)> member = library.find<Result(__VA_ARGS__)>(#symbol);
  SKEL_CUDA_FUNCTIONS(SKEL_CUDA_MEMBER)
#undef SKEL_CUDA_MEMBER
};

}  // namespace skel::runtime::cuda

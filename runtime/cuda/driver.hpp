#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/support/driver_library.hpp"

// The part of the CUDA driver API that skel uses, declared here so that building needs no toolkit.
namespace skel::runtime::cuda {

/// Those from `FirstKernelFailure` on are about the device or the system, not about a call's arguments.
enum class Result : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotReady = 600,
  FirstKernelFailure = 700
};
enum class DeviceId : int {};
enum class DevicePointer : std::uint64_t {};
using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using LibraryHandle = struct OpaqueLibrary*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;

enum class Attribute : int {
  LargestGroup = 1,
  LargestGroupX = 2,
  LargestGroupY = 3,
  LargestGroupZ = 4,
  SharedMemory = 8,
  Kilohertz = 13,
  Multiprocessors = 16,
  L2CacheSize = 38,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
  MaxSharedBytesOnRequest = 97
};
enum class FunctionAttribute : int { MaxThreads = 0, StaticSharedBytes = 1, MaxDynamicSharedBytes = 8 };
enum class JitOption : int { ErrorLogBuffer = 5, ErrorLogBufferSize = 6 };
enum class LibraryOption : int {};
enum class StreamFlags : unsigned { NonBlocking = 1 };
enum class EventFlags : unsigned { Timing = 0, NoTiming = 2 };
enum class PinFlags : unsigned { ForAllContexts = 1 };
enum class MemoryType : int { Host = 1, Unified = 4 };
enum class PointerAttribute : int { DeviceAddress = 3 };
/// The keys in the `extra` list of `cuLaunchKernel`.
enum class LaunchKey : std::uintptr_t { End = 0, BufferPointer = 1, BufferSize = 2 };

/// Half of a `CUDA_MEMCPY2D`.
struct CopySide {
  std::size_t x = 0;
  std::size_t y = 0;
  MemoryType type;
  const std::byte* host = nullptr;
  DevicePointer device{};
  struct OpaqueArray* array = nullptr;
  std::size_t pitch;
};

struct RowsCopy {
  CopySide from;
  CopySide to;
  std::size_t length;
  std::size_t count;
};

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
  X(copy,               cuMemcpyAsync,            DevicePointer, DevicePointer, std::size_t, StreamHandle)   \
  X(copy_rows,          cuMemcpy2DAsync_v2,       const RowsCopy*, StreamHandle)                             \
  X(fill_bytes,         cuMemsetD8Async,          DevicePointer, std::byte, std::size_t, StreamHandle)       \
  X(pin,                cuMemHostRegister_v2,     void*, std::size_t, PinFlags)                              \
  X(unpin,              cuMemHostUnregister,      void*)                                                     \
  X(allocate_host,      cuMemHostAlloc,           void**, std::size_t, PinFlags)                             \
  X(free_host,          cuMemFreeHost,            void*)                                                     \
  X(enable_peer,        cuCtxEnablePeerAccess,    ContextHandle, unsigned)                                   \
  X(synchronize_all,    cuCtxSynchronize,         void)                                                      \
  X(create_event,       cuEventCreate,            EventHandle*, EventFlags)                                  \
  X(destroy_event,      cuEventDestroy_v2,        EventHandle)                                               \
  X(record_event,       cuEventRecord,            EventHandle, StreamHandle)                                 \
  X(query_event,        cuEventQuery,             EventHandle)                                               \
  X(synchronize_event,  cuEventSynchronize,       EventHandle)                                               \
  X(elapsed_time,       cuEventElapsedTime,       float*, EventHandle, EventHandle)                          \
  X(pointer_attribute,  cuPointerGetAttribute,    void*, PointerAttribute, DevicePointer)                    \
  X(await_event,        cuStreamWaitEvent,        StreamHandle, EventHandle, unsigned)                       \
  X(load_library,       cuLibraryLoadData,        LibraryHandle*, const void*, JitOption*, void**, unsigned, \
                                                  LibraryOption*, void**, unsigned)                          \
  X(module_of,          cuLibraryGetModule,       ModuleHandle*, LibraryHandle)                              \
  X(unload_library,     cuLibraryUnload,          LibraryHandle)                                             \
  X(find_function,      cuModuleGetFunction,      FunctionHandle*, ModuleHandle, const char*)                \
  X(function_attribute, cuFuncGetAttribute,       int*, FunctionAttribute, FunctionHandle)                   \
  X(configure_function, cuFuncSetAttribute,       FunctionHandle, FunctionAttribute, int)                    \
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

/// Whether a driver is installed that is too old for the libraries of that major release of CUDA.
bool driver_predates(int release);

}  // namespace skel::runtime::cuda

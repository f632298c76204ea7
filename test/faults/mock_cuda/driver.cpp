#include <elf.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string>
#include <thread>

#include "test/faults/mock_cuda/mock.hpp"

using namespace skel::runtime::cuda;
using skel::test::next_result;

Result skel::test::next_result() {
  static std::atomic<int> calls = 0;
  const char* const failure = std::getenv("MOCK_CUDA_FAILURE");
  if (!failure) return Result::Success;
  int number = 0;
  int code = 0;
  std::istringstream(failure) >> number >> code;
  const int call = calls++;
  if (call == number) std::puts("mock failed");
  const bool fails = Result{code} >= Result::FirstKernelFailure ? call >= number : call == number;
  return fails ? Result{code} : Result::Success;
}

namespace {

constexpr Result invalid_image{200};

template <class Work>
Result unless_failing(const Work& work) {
  const Result result = next_result();
  if (result == Result::Success) work();
  return result;
}

template <class T>
Result give(T* place, T value) {
  return unless_failing([&] { *place = value; });
}

void* address_of(DevicePointer pointer) { return reinterpret_cast<void*>(pointer); }

Result copy(void* to, const void* from, std::size_t bytes) {
  return unless_failing([&] { std::memmove(to, from, bytes); });
}

/// With MOCK_CUDA_WAITS_FOR_COMPANY, the first to compile waits for a second, and says so if one comes.
void wait_for_company() {
  static std::atomic<int> arrivals = 0;
  if (!std::getenv("MOCK_CUDA_WAITS_FOR_COMPANY") || arrivals++ != 0) return;
  for (int naps = 0; naps < 3000 && arrivals == 1; ++naps)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  if (arrivals > 1) std::puts("mock met");
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA names them.
extern "C" {

Result cuGetErrorName(Result, const char** text) { return *text = "MOCK_ERROR", Result::Success; }
Result cuGetErrorString(Result, const char** text) { return *text = "a failure on request", Result::Success; }
Result cuDeviceGetCount(int* count) { return give(count, 1); }
Result cuDeviceTotalMem_v2(std::size_t* bytes, DeviceId) { return give(bytes, std::size_t{1} << 30); }

Result cuDeviceGetAttribute(int* value, Attribute attribute, DeviceId) {
  return give(value, attribute == Attribute::CapabilityMajor   ? 9
                     : attribute == Attribute::CapabilityMinor ? 0
                                                               : 1 << 16);
}

Result cuMemAllocHost_v2(void** address, std::size_t bytes) {
  return unless_failing([&] { *address = std::calloc(bytes, 1); });
}
Result cuMemHostAlloc(void** address, std::size_t bytes, PinFlags) {
  return cuMemAllocHost_v2(address, bytes);
}
Result cuMemAlloc_v2(DevicePointer* pointer, std::size_t bytes) {
  return unless_failing(
      [&] { *pointer = DevicePointer{reinterpret_cast<std::uintptr_t>(std::calloc(bytes, 1))}; });
}
Result cuMemFreeHost(void* address) { return std::free(address), next_result(); }
Result cuMemFree_v2(DevicePointer pointer) { return cuMemFreeHost(address_of(pointer)); }

Result cuMemcpyHtoDAsync_v2(DevicePointer to, const void* from, std::size_t bytes, StreamHandle) {
  return copy(address_of(to), from, bytes);
}
Result cuMemcpyDtoHAsync_v2(void* to, DevicePointer from, std::size_t bytes, StreamHandle) {
  return copy(to, address_of(from), bytes);
}
Result cuMemcpyAsync(DevicePointer to, DevicePointer from, std::size_t bytes, StreamHandle) {
  return copy(address_of(to), address_of(from), bytes);
}

Result cuLibraryLoadData(LibraryHandle*, const void* code, JitOption*, void**, unsigned, LibraryOption*,
                         void**, unsigned) {
  const bool is_cubin = std::memcmp(code, ELFMAG, SELFMAG) == 0;
  // As a driver does whose compiler is of another version.
  if (is_cubin && std::getenv("MOCK_CUDA_REFUSES_CUBINS")) return invalid_image;
  std::puts(is_cubin ? "loaded cubin" : "loaded ptx");
  return next_result();
}

int nvPTXCompilerCreate(std::string** job, std::size_t bytes, const char* ptx) {
  *job = new std::string(ELFMAG + std::string(ptx, bytes));
  return 0;
}
int nvPTXCompilerDestroy(std::string** job) { return delete *job, 0; }
int nvPTXCompilerCompile(std::string*, int, const char* const* options) {
  wait_for_company();
  std::printf("compiled %s\n", *options);
  return 0;
}
int nvPTXCompilerGetCompiledProgramSize(std::string* job, std::size_t* bytes) {
  return *bytes = job->size(), 0;
}
int nvPTXCompilerGetCompiledProgram(std::string* job, char* cubin) {
  return job->copy(cubin, job->size()), 0;
}
}
// NOLINTEND(readability-identifier-naming)

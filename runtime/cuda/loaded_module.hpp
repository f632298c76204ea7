#pragma once

#include <array>
#include <string>
#include <string_view>

#include "runtime/cuda/context.hpp"
#include "runtime/device/device.hpp"

namespace skel::runtime::cuda {

/// PTX or a cubin on a device. What PTX compiles to is kept in the disk cache.
class LoadedModule {
 public:
  /// Throws `CompileError` with the driver's log, or `MemoryError` if the code does not fit even once the
  /// device's pool has given back what it can. `title` reads as "the kernel scale".
  LoadedModule(Device& device, const std::string& code, std::string_view title);
  ~LoadedModule();
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;

  Context& context() const { return context_; }
  /// Throws `CompileError` if there is no such entry.
  FunctionHandle function(const std::string& entry) const;

 private:
  Result load(const std::string& image);
  [[noreturn]] void reject(Result result, std::string_view title) const;

  Context& context_;
  // The driver may compile a library again for another context, and then reports through these.
  std::array<char, 4096> log_{};
  std::array<JitOption, 2> options_{JitOption::ErrorLogBuffer, JitOption::ErrorLogBufferSize};
  std::array<void*, 2> settings_{};
  LibraryHandle library_ = nullptr;
  ModuleHandle handle_ = nullptr;
};

}  // namespace skel::runtime::cuda

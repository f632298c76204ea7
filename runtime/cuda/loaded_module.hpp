#pragma once

#include <array>
#include <string>
#include <string_view>

#include "runtime/cuda/context.hpp"
#include "runtime/device/device.hpp"

namespace skel::runtime::cuda {

/// PTX or a cubin on a device.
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
  Context& context_;
  std::array<char, 4096> log_{};  // The driver keeps its address while the library lives.
  LibraryHandle library_ = nullptr;
  ModuleHandle handle_ = nullptr;
};

}  // namespace skel::runtime::cuda

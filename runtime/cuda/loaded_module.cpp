#include "runtime/cuda/loaded_module.hpp"

#include <fmt/core.h>

#include <array>

#include "runtime/cuda/cuda_device.hpp"
#include "skel/error.hpp"

namespace skel::runtime::cuda {

LoadedModule::LoadedModule(Device& device, const std::string& code, std::string_view title)
    : context_(context_of(device)) {
  const Driver& driver = context_.driver();
  const Context::Scope scope(context_);
  // Unlike modules, libraries are compiled side by side when several threads load them.
  const auto load = [&] {
    std::array options{JitOption::ErrorLogBuffer, JitOption::ErrorLogBufferSize};
    std::array<void*, 2> settings{log_.data(), reinterpret_cast<void*>(log_.size() - 1)};
    Result result = driver.load_library(&library_, code.c_str(), options.data(), settings.data(),
                                        options.size(), nullptr, nullptr, 0);
    if (result != Result::Success) return result;
    result = driver.module_of(&handle_, library_);
    if (result != Result::Success) driver.unload_library(library_);
    return result;
  };
  Result result = load();
  if (result == Result::OutOfMemory) {
    device.pool().trim(0);
    result = load();
  }
  if (result == Result::OutOfMemory) context_.check(result, "load a kernel");
  if (result != Result::Success)
    throw CompileError(fmt::format("{} could not load {}: {}\n{}", device.name(), title,
                                   driver.describe(result), log_.data()));
}

LoadedModule::~LoadedModule() {
  context_.release_when_idle([&] { context_.driver().unload_library(library_); });
}

FunctionHandle LoadedModule::function(const std::string& entry) const {
  const Context::Scope scope(context_);
  FunctionHandle found = nullptr;
  const Result result = context_.driver().find_function(&found, handle_, entry.c_str());
  if (result == Result::OutOfMemory) context_.check(result, "load a kernel");
  if (result == Result::Success) return found;
  throw CompileError(fmt::format("{} could not load the kernel {}: {}", context_.name(), entry,
                                 context_.driver().describe(result)));
}

}  // namespace skel::runtime::cuda

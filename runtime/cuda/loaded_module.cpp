#include "runtime/cuda/loaded_module.hpp"

#include <fmt/core.h>

#include <optional>

#include "runtime/cuda/cubin.hpp"
#include "runtime/cuda/cuda_device.hpp"
#include "skel/error.hpp"

namespace skel::runtime::cuda {

LoadedModule::LoadedModule(Device& device, const std::string& code, std::string_view title)
    : context_(context_of(device)) {
  const Context::Scope scope(context_);
  const auto load_with_room = [&](const std::string& image) {
    if (const Result result = load(image); result != Result::OutOfMemory) return result;
    device.pool().trim(0);
    return load(image);
  };
  const std::optional<std::string> cubin = cached_cubin(code, device.target().architecture);
  if (cubin && load_with_room(*cubin) == Result::Success) return;
  const Result result = load_with_room(code);
  if (result != Result::Success) reject(result, title);
}

// Unlike modules, libraries are compiled side by side when several threads load them.
Result LoadedModule::load(const std::string& image) {
  const Driver& driver = context_.driver();
  settings_ = {log_.data(), reinterpret_cast<void*>(log_.size() - 1)};
  Result result = driver.load_library(&library_, image.c_str(), options_.data(), settings_.data(),
                                      options_.size(), nullptr, nullptr, 0);
  if (result != Result::Success) return result;
  result = driver.module_of(&handle_, library_);
  if (result != Result::Success) driver.unload_library(library_);
  return result;
}

void LoadedModule::reject(Result result, std::string_view title) const {
  // Once a kernel has failed, so does every call in its context, through no fault of this code.
  if (result == Result::OutOfMemory || result >= Result::FirstKernelFailure)
    context_.check(result, fmt::format("load {}", title));
  throw CompileError(fmt::format("{} could not load {}: {}\n{}", context_.name(), title,
                                 context_.driver().describe(result), log_.data()));
}

LoadedModule::~LoadedModule() {
  context_.release_when_idle([&] { context_.driver().unload_library(library_); });
}

FunctionHandle LoadedModule::function(const std::string& entry) const {
  const Context::Scope scope(context_);
  FunctionHandle found = nullptr;
  const Result result = context_.driver().find_function(&found, handle_, entry.c_str());
  if (result != Result::Success) reject(result, "the kernel " + entry);
  return found;
}

}  // namespace skel::runtime::cuda

#include "runtime/kernels/module.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/cuda/cpp_module.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/device/counters.hpp"
#include "runtime/device/device.hpp"
#include "runtime/kernels/portable_module.hpp"
#include "runtime/kernels/recent.hpp"
#include "runtime/kernels/source.hpp"
#include "runtime/opencl/opencl_module.hpp"
#include "runtime/trace/span.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

bool is_saved(const Code& code) {
  return code.kind == CodeKind::Intermediate || code.kind == CodeKind::Binary;
}

bool takes_language(CodeKind language, const Device& device) {
  return language == CodeKind::OpenClC || device.target().backend == Backend::Cuda;
}

/// All that the result of compiling depends on, but for the device.
std::string key_of(const Code& code) {
  std::string key =
      fmt::format("{} {} {}\n", static_cast<int>(code.kind), code.options.size(), code.file_name);
  for (const std::string& option : code.options) key.append(option).push_back('\n');
  key.append(code.text).push_back('\0');
  return is_saved(code) ? key : key.append(included_text(code));
}

/// Devices of one kind share the front end's work, and NVRTC's.
std::shared_ptr<Module> build_source(const Code& source, const std::string& key, Device& device) {
  if (source.kind == CodeKind::CudaCpp) {
    const std::string& architecture = device.target().architecture;
    const auto compile = [&] {
      return std::make_shared<const cuda::CompiledCpp>(cuda::compile_cpp(source, architecture));
    };
    return cuda::make_cpp_module(*Recent<const cuda::CompiledCpp>::get(architecture + key, compile), device);
  }
  if (device.target().backend == Backend::OpenCl) return opencl::build_module(source, device);
  const auto translate = [&] { return std::make_shared<const BuiltCode>(translate_opencl_c(source)); };
  return make_portable_module(Recent<const BuiltCode>::get(key, translate), device);
}

std::shared_ptr<Module> build_saved(BuiltCode saved, Device& device) {
  if (saved.source.kind == CodeKind::CudaCpp) return cuda::make_cpp_module({std::move(saved)}, device);
  const bool is_opencl = device.target().backend == Backend::OpenCl;
  if (is_opencl && saved.is_binary()) return opencl::load_module(std::move(saved), device);
  const auto has_code = [](const BuiltKernel& kernel) { return !kernel.code.empty(); };
  if (is_opencl || !std::ranges::all_of(saved.kernels, has_code))
    return build_source(saved.source, key_of(saved.source), device);
  return make_portable_module(std::make_shared<const BuiltCode>(std::move(saved)), device);
}

/// Why the device cannot take the code, if it cannot.
std::optional<std::string> find_obstacle(const Code& code, const Device& device) {
  if (device.group()) return "it is a group, and a kernel runs on one device";
  CodeKind language = code.kind;
  if (is_saved(code)) {
    const BuiltCode saved = load_built_code(code.text);
    if (saved.is_binary() && saved.audience != binary_audience(device))
      return fmt::format("it is a binary for \"{}\", not \"{}\"", saved.audience, binary_audience(device));
    language = saved.source.kind;
  }
  if (!takes_language(language, device)) return "CUDA C++ runs only on CUDA devices";
  return std::nullopt;
}

}  // namespace

void launch_traced(RawKernel& kernel, Device& device, const Grid& grid,
                   std::span<const RawArgument> arguments) {
  const trace::Span span(trace::Category::Kernel, kernel.signature().name, device);
  kernel.launch(grid, arguments);
}

bool can_build(const Code& code, const Device& device) { return !find_obstacle(code, device); }

std::shared_ptr<Module> build(const Code& code, Device& device) {
  const Code source = is_saved(code) ? code : tidy_source(code);
  const std::string key = key_of(source);
  return Recent<Module>::get(fmt::format("{} {}", static_cast<const void*>(&device), key), [&] {
    if (const auto obstacle = find_obstacle(source, device))
      throw DeviceError(fmt::format("{} cannot run {}: {}", device.name(),
                                    source.file_name.empty() ? "the program" : source.file_name, *obstacle));
    const trace::Span span(trace::Category::Compile, source.file_name.empty() ? "<saved>" : source.file_name);
    std::shared_ptr<Module> module = is_saved(source) ? build_saved(load_built_code(source.text), device)
                                                      : build_source(source, key, device);
    if (source.kind != CodeKind::Binary) counters().compiles.fetch_add(1, std::memory_order_relaxed);
    return module;
  });
}

}  // namespace skel::runtime

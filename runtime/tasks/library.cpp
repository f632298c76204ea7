#include "runtime/tasks/library.hpp"

#include <fmt/core.h>

#include <bit>

#include "runtime/device/device.hpp"
#include "runtime/kernels/arguments.hpp"
#include "runtime/kernels/source.hpp"
#include "skel/error.hpp"

namespace skel::runtime::tasks {
namespace {

std::string_view describe(CodeKind kind) {
  switch (kind) {
    case CodeKind::OpenClC: return "OpenCL C";
    case CodeKind::CudaCpp: return "CUDA C++";
    case CodeKind::Intermediate: return "intermediate code";
    case CodeKind::Binary: break;
  }
  return "a binary";
}

std::string headers_of(const Code& code) {
  const bool is_text = code.kind == CodeKind::OpenClC || code.kind == CodeKind::CudaCpp;
  return is_text ? included_text(tidy_source(code)) : "";
}

}  // namespace

std::string names_of(std::span<Device* const> devices) {
  std::vector<std::string> names;
  for (const Device* device : devices) names.push_back(device->name());
  return listed(names);
}

LoadedProgram::LoadedProgram(Code code, std::span<Device* const> devices)
    : code_(std::move(code)), headers_(headers_of(code_)), devices_(devices), modules_(devices.size()) {}

Module& LoadedProgram::module(std::size_t device) {
  Built& built = modules_[device];
  const std::lock_guard lock(built.mutex);
  if (built.module) return *built.module;
  if (headers_of(code_) != headers_)
    throw CompileError(
        fmt::format("cannot build {} for {}: the files that it includes have changed since it was loaded",
                    code_.file_name.empty() ? "the program" : code_.file_name, devices_[device]->name()));
  built.module = build(code_, *devices_[device]);
  return *built.module;
}

RawKernel& TaskKernel::on(std::size_t device) const {
  if (RawKernel* kernel = programs[device]->module(device).find(signature->name)) return *kernel;
  throw CompileError(
      fmt::format("kernel {}: its program leaves it out on this task's device", signature->name));
}

void Library::add(const Code& code) {
  placement::DeviceSet able = 0;
  for (std::size_t i = 0; i < devices_.size(); ++i)
    if (can_build(code, *devices_[i])) able |= placement::only(i);
  if (able == 0)
    throw DeviceError(fmt::format("no device can run {}, which is given as {}; the devices are {}",
                                  code.file_name.empty() ? "the program" : code.file_name,
                                  describe(code.kind), names_of(devices_)));
  auto fresh = std::make_unique<LoadedProgram>(code, devices_);
  Module& first = fresh->module(std::countr_zero(able));

  const std::lock_guard lock(mutex_);
  LoadedProgram& program = *programs_.emplace_back(std::move(fresh));
  for (const std::string& name : first.kernel_names()) {
    const TaskKernel*& newest = newest_[name];
    TaskKernel kernel =
        newest ? *newest : TaskKernel{.programs = std::vector<LoadedProgram*>(devices_.size())};
    kernel.signature = &first.find(name)->signature();
    kernel.devices |= able;
    for (std::size_t i = 0; i < devices_.size(); ++i)
      if ((able & placement::only(i)) != 0) kernel.programs[i] = &program;
    newest = &kernels_.emplace_back(std::move(kernel));
  }
}

const TaskKernel& Library::find(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = newest_.find(name); found != newest_.end()) return *found->second;
  std::vector<std::string> names;
  names.reserve(newest_.size());
  for (const auto& entry : newest_) names.push_back(entry.first);
  throw ArgumentError(
      fmt::format("no loaded program has a kernel \"{}\"; they have {}", name, listed(names)));
}

}  // namespace skel::runtime::tasks

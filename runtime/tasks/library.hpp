#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "runtime/kernels/module.hpp"
#include "runtime/placement/demand.hpp"

namespace skel::runtime::tasks {

/// Code for any of an environment's devices, which are given by their positions. It is built for each when a
/// task first goes there.
class LoadedProgram {
 public:
  LoadedProgram(Code code, std::span<Device* const> devices);

  /// Throws `CompileError`.
  Module& module(std::size_t device);

 private:
  struct Built {
    std::mutex mutex;
    std::shared_ptr<Module> module;
  };

  Code code_;
  /// The text that it included when it was loaded.
  std::string headers_;
  std::span<Device* const> devices_;
  std::vector<Built> modules_;
};

/// What a kernel's name stood for when a task was submitted.
struct TaskKernel {
  /// Throws `CompileError`.
  RawKernel& on(std::size_t device) const;

  /// From the build that loading made. Text may say otherwise for another device.
  const KernelSignature* signature = nullptr;
  placement::DeviceSet devices = 0;
  std::vector<LoadedProgram*> programs;
};

/// The programs of one environment. What it gives lasts as long as it does.
class Library {
 public:
  explicit Library(std::span<Device* const> devices) : devices_(devices) {}

  /// Builds it for the first device that can run it, so that its errors show now.
  void add(const Code& code);
  /// Throws `ArgumentError`.
  const TaskKernel& find(std::string_view name) const;

 private:
  std::span<Device* const> devices_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<LoadedProgram>> programs_;
  std::deque<TaskKernel> kernels_;
  std::map<std::string, const TaskKernel*, std::less<>> newest_;
};

/// As a sentence gives them.
std::string names_of(std::span<Device* const> devices);

}  // namespace skel::runtime::tasks

#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "skel/runtime/arguments.hpp"
#include "skel/runtime/work_size.hpp"

namespace skel {

namespace runtime {
class Module;
}

enum class ProgramKind : std::uint8_t {
  /// OpenCL C 1.2, for every device.
  opencl,
  /// CUDA C++, for CUDA devices.
  cuda,
  /// These two are what `Program::save` writes.
  intermediate,
  binary,
  /// A graph for a dataflow device. No back end runs one, so it is a `DeviceError`.
  dataflow,
};

struct ProgramOptions {
  Device device = {};
  /// The default size, for kernels and buffers.
  WorkSize size = {};
  ProgramKind kind = ProgramKind::opencl;
  /// As on a command line: "-D FAST -I headers".
  std::string compiler_arguments = {};
};

/// A kernel with its arguments, which last from launch to launch. It keeps their buffers alive. Any thread
/// may use it.
class Kernel {
 public:
  Kernel(Kernel&&) noexcept;
  Kernel& operator=(Kernel&&) noexcept;
  ~Kernel();

  const std::string& name() const;
  Device device() const;
  WorkSize global_size() const;
  void set_global_size(WorkSize size);

  /// By position, from 0, or by a name that `label` gave. A parameter's name in the source is not a label.
  Kernel& set(std::size_t index, KernelArgument argument);
  Kernel& set(std::string_view label, KernelArgument argument);

  /// Queues the kernel on its device. Without a global size in `shape`, it takes `global_size()`.
  void launch(const Launch& shape = {}) const;

 private:
  friend class Program;
  struct State;

  Kernel(std::shared_ptr<runtime::Module> code, Device device, std::string_view name, WorkSize size,
         std::vector<KernelArgument> arguments);

  std::unique_ptr<State> state_;
};

/// Code that is built for one device, whose context and queue it shares with arrays and other programs.
class Program {
 public:
  /// Throws `CompileError` with the compiler's log.
  explicit Program(std::string_view text, const ProgramOptions& options = {});
  static Program load(const std::string& path, const ProgramOptions& options = {});
  /// `kind` is `intermediate` or `binary`.
  void save(const std::string& path, ProgramKind kind) const;

  Device device() const { return device_; }
  std::vector<std::string> kernel_names() const;
  WorkSize size() const { return size_; }
  void set_size(WorkSize size) { size_ = size; }

  /// Takes one argument for each parameter. Its global size is the program's present `size()`.
  template <std::convertible_to<KernelArgument>... Arguments>
  Kernel kernel(std::string_view name, Arguments&&... arguments) const {
    return kernel(name, detail::argument_list(std::forward<Arguments>(arguments)...));
  }
  Kernel kernel(std::string_view name, std::vector<KernelArgument> arguments) const {
    return {code_, device_, name, size_, std::move(arguments)};
  }

  /// Unless the options say otherwise: zeros, `size().count()` of them, on this device.
  template <Plain T>
  Buffer<T> buffer(BufferOptions<T> options = {}) const {
    if (!options.device) options.device = device_;
    if (!options.size && !options.values) options.size = default_count();
    return Buffer<T>::make(options);
  }

 private:
  Program(std::string text, const std::string& path, const ProgramOptions& options);
  std::size_t default_count() const;

  Device device_;
  WorkSize size_;
  std::shared_ptr<runtime::Module> code_;
};

}  // namespace skel

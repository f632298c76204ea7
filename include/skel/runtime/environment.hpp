#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "skel/runtime/future.hpp"
#include "skel/runtime/program.hpp"
#include "skel/scheduling.hpp"

namespace skel {

struct EnvironmentOptions {
  /// The threads that start tasks. Each runs one task at a time on the CPU, and waits for no other device.
  int workers = 1;
  /// Keeps each worker on one core.
  bool pin_workers = false;
  /// A device or a group, such as "cuda:0,cpu", "cpu*2" or "cpu@100MiB". Without it, `SKEL_DEVICE`, else all
  /// the hardware that is present.
  std::optional<Device> devices = {};
  Scheduling scheduling = {};
};

struct LoadOptions {
  ProgramKind kind = ProgramKind::opencl;
  /// As on a command line: "-D FAST -I headers".
  std::string compiler_arguments = {};
};

struct RegisterOptions {
  /// Whether kernels write the data.
  bool dynamic = false;
};

struct TaskOptions {
  /// As in `Launch`.
  WorkSize global = {};
  WorkSize local = {};
  WorkSize offset = {};
  DeviceClass device_class = DeviceClass::any;
  /// One of the environment's devices. Without it, the scheduler chooses.
  std::optional<Device> device = {};
};

struct TransferOptions {
  DeviceClass device_class = DeviceClass::any;
  std::optional<Device> device = {};
  /// How many devices get the inputs, if there are that many.
  int copies = 1;
};

/// A kernel's name and its arguments, added one by one. It may be submitted many times.
class Task {
 public:
  Task(std::string kernel, std::size_t argument_count) : kernel_(std::move(kernel)), count_(argument_count) {}

  /// Throws `ArgumentError` if it has all its arguments already.
  Task& add(KernelArgument argument);

 private:
  friend class Environment;

  std::string kernel_;
  std::size_t count_;
  std::vector<KernelArgument> arguments_;
};

/// Runs tasks on a set of devices. Any thread may use it, and its destructor waits for its tasks.
///
/// Tasks that use the same part of a buffer, or of resident memory, run in the order of their submission
/// unless both only read it. Others run in any order.
class Environment {
 public:
  explicit Environment(const EnvironmentOptions& options = {});

  std::vector<Device> devices() const;
  /// Whether skel-sched chooses the devices.
  bool uses_daemon() const;
  /// What the devices now hold in copies of resident and registered data, and of other devices' buffers.
  std::size_t resident_bytes() const;

  /// Adds the kernels of a file, or of text. On the devices that can run them, they replace any of the same
  /// names. Throws `DeviceError` if no device can.
  void load(const std::string& path, const LoadOptions& options = {});
  void load_text(std::string_view text, const LoadOptions& options = {});

  /// The memory must stay until the last handle has gone and its tasks are over.
  template <detail::HostRange Range>
    requires std::is_lvalue_reference_v<Range> || std::ranges::enable_borrowed_range<Range>
  auto register_buffer(Range&& memory, const RegisterOptions& options = {}) {
    const auto elements = detail::elements_of(memory);
    static_assert(
        !std::is_const_v<typename decltype(elements)::element_type>,
        "skel: a buffer can be written, so const memory stays on devices by input(...).resident().");
    return RegisteredBuffer<typename decltype(elements)::value_type>(
        register_bytes(std::as_writable_bytes(elements), options));
  }

  /// Starts a task. Arguments that do not fit, or options that no device meets, throw here; whatever fails
  /// later throws from the future.
  Future submit(const Task& task, const TaskOptions& options);
  template <std::convertible_to<KernelArgument>... Arguments>
  Future submit(std::string_view kernel, const TaskOptions& options, Arguments&&... arguments) {
    return submit(kernel, options, detail::argument_list(std::forward<Arguments>(arguments)...));
  }
  Future submit(std::string_view kernel, const TaskOptions& options, std::vector<KernelArgument> arguments);

  /// A task with no kernel: inputs go to devices, and outputs come back from them.
  template <std::convertible_to<KernelArgument>... Arguments>
  Future transfer(const TransferOptions& options, Arguments&&... arguments) {
    return transfer(options, detail::argument_list(std::forward<Arguments>(arguments)...));
  }
  Future transfer(const TransferOptions& options, std::vector<KernelArgument> arguments);

  /// Waits until no task is left, and throws the first error since the last call, if there was one.
  void wait();

 private:
  struct State;
  struct Closer {
    void operator()(State* state) const;
  };

  State& state() const;
  detail::BufferPart register_bytes(std::span<std::byte> memory, const RegisterOptions& options);

  std::unique_ptr<State, Closer> state_;
};

}  // namespace skel

#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "skel/runtime/program.hpp"

namespace skel {

namespace detail {

/// The programs of one operation, by device and element type.
class OperationPrograms {
 public:
  OperationPrograms();
  /// `text` is for the device's kind.
  void launch(const std::string& name, const std::string& text, Device device, const Launch& shape,
              std::vector<KernelArgument> arguments) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Checks that the buffers are all on `device`, or on one device, and gives that.
Device operation_device(const std::string& name, std::optional<Device> device,
                        const std::vector<KernelArgument>& arguments);
[[noreturn]] void throw_no_implementation(const std::string& name, Device device);

template <class X>
decltype(auto) on_host(X& argument) {
  if constexpr (IsBuffer<X>)
    return argument.host();
  else
    return argument;
}

}  // namespace detail

/// An operation of your own, with an implementation for each kind of device. Any may be left out.
///
/// The texts define a kernel called `name`, in which `T` is the element type of the first buffer. Each is
/// compiled once for a device and a `T`.
template <class HostFunction = std::nullptr_t>
struct Operation {
  std::string name;
  /// It is given a `std::span` for each buffer, and the other arguments as they are.
  HostFunction cpu = {};
  std::string opencl = {};
  std::string cuda = {};
  detail::OperationPrograms programs = {};

  /// Runs on the device of its buffers, with a work-item for each element of the first.
  template <std::convertible_to<KernelArgument>... Arguments>
  void operator()(Arguments&&... arguments) const {
    run(std::nullopt, {}, arguments...);
  }
  /// The same, but a `WrongDeviceError` unless the buffers are on that device.
  template <std::convertible_to<KernelArgument>... Arguments>
  void on(Device device, Arguments&&... arguments) const {
    run(device, {}, arguments...);
  }
  /// With other work-items.
  template <std::convertible_to<KernelArgument>... Arguments>
  void launch(const Launch& shape, Arguments&&... arguments) const {
    run(std::nullopt, shape, arguments...);
  }

 private:
  template <class... Arguments>
  void run(std::optional<Device> wanted, const Launch& shape, Arguments&... arguments) const {
    std::vector<KernelArgument> list = detail::argument_list(arguments...);
    const Device device = detail::operation_device(name, wanted, list);
    if (const DeviceKind kind = device.kind(); kind == DeviceKind::cuda || kind == DeviceKind::opencl)
      programs.launch(name, kind == DeviceKind::cuda ? cuda : opencl, device, shape, std::move(list));
    else if constexpr (std::is_null_pointer_v<HostFunction>)
      detail::throw_no_implementation(name, device);
    else
      cpu(detail::on_host(arguments)...);
  }
};

}  // namespace skel

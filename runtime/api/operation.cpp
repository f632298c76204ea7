#include "skel/runtime/operation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "runtime/kernels/source.hpp"
#include "skel/error.hpp"

namespace skel::detail {
namespace {

const ArgumentParts& first_buffer(const std::string& name, const std::vector<KernelArgument>& arguments) {
  const auto found = std::ranges::find_if(
      arguments, [](const KernelArgument& argument) { return argument.parts().buffer.storage != nullptr; });
  if (found == arguments.end())
    throw ArgumentError(fmt::format("{}: an operation needs a buffer among its arguments", name));
  return found->parts();
}

/// The line that defines `T`. A struct has no name that the device knows, so its text goes without.
std::string definition_of(const PlainType& type, DeviceKind kind) {
  if (!type.scalar) return "";
  const std::size_t lanes = type.size / size_of(*type.scalar);
  // CUDA spells its vectors as OpenCL does.
  const std::string name =
      lanes == 1 ? std::string(device_type_name(*type.scalar, kind))
                 : fmt::format("{}{}", device_type_name(*type.scalar, DeviceKind::opencl), lanes);
  return fmt::format("typedef {} T;\n#line 1\n", name);
}

}  // namespace

struct OperationPrograms::State {
  std::mutex mutex;
  /// By the device's name and the whole text, which the operation's owner may change.
  std::map<std::pair<std::string, std::string>, Program> programs;
};

OperationPrograms::OperationPrograms() : state_(std::make_shared<State>()) {}

void OperationPrograms::launch(const std::string& name, const std::string& text, Device device,
                               const Launch& shape, std::vector<KernelArgument> arguments) const {
  if (text.empty()) throw_no_implementation(name, device);
  const ArgumentParts& first = first_buffer(name, arguments);
  const WorkSize size = first.buffer.bytes / first.type.size;
  const DeviceKind kind = device.kind();
  using runtime::byte_order_mark;
  const std::string whole_text =
      definition_of(first.type, kind)
          .append(text, text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  const ProgramOptions options{.device = device,
                               .kind = kind == DeviceKind::cuda ? ProgramKind::cuda : ProgramKind::opencl};

  std::unique_lock lock(state_->mutex);
  const Program& program =
      state_->programs.try_emplace({device.name(), whole_text}, whole_text, options).first->second;
  lock.unlock();
  program.kernel(name, std::move(arguments))
      .launch({shape.global ? shape.global : size, shape.local, shape.offset});
}

Device operation_device(const std::string& name, std::optional<Device> device,
                        const std::vector<KernelArgument>& arguments) {
  const Device home = buffers::device_of(first_buffer(name, arguments).buffer);
  for (const KernelArgument& argument : arguments)
    if (argument.parts().buffer.storage)
      buffers::require_on(name.c_str(), device.value_or(home), argument.parts().buffer);
  return home;
}

void throw_no_implementation(const std::string& name, Device device) {
  throw WrongDeviceError(fmt::format("{}: the operation has no implementation for {}", name, device.name()));
}

}  // namespace skel::detail

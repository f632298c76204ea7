#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "runtime/api/device_access.hpp"
#include "runtime/buffers/storage.hpp"
#include "runtime/device/device.hpp"
#include "runtime/kernels/bindings.hpp"
#include "skel/error.hpp"
#include "skel/runtime/program.hpp"

namespace skel {

using runtime::ArgumentForm;
using runtime::ArgumentParts;

struct Kernel::State {
  const runtime::KernelSignature& signature() const { return kernel->signature(); }

  /// What a task may take but a launch may not.
  void require_on_device(std::size_t index, const ArgumentParts& argument) const {
    if (argument.form == ArgumentForm::Host)
      reject_argument(signature(), index, "only a task copies host memory; make a Buffer of it");
    const runtime::Storage* storage = argument.buffer.storage.get();
    if (storage && !storage->is_registered() && &storage->home() != device)
      throw WrongDeviceError(
          fmt::format("kernel {}, argument {} ({}): the buffer is on {}, but the kernel is on {}; "
                      "copy it there with to",
                      signature().name, index, signature().parameters[index].name, storage->home().name(),
                      device->name()));
  }

  void take_label(std::size_t index, const std::string& label) {
    if (label.empty() || labels[index] == label) return;
    if (std::ranges::count(labels, label) != 0)
      reject_argument(signature(), index, fmt::format("another argument has the label \"{}\"", label));
    labels[index] = label;
  }

  void set(std::size_t index, KernelArgument argument) {
    check_argument(signature(), index, argument.parts());
    require_on_device(index, argument.parts());
    take_label(index, argument.parts().label);
    arguments[index] = std::move(argument);
  }

  std::shared_ptr<runtime::Module> code;
  runtime::RawKernel* kernel;
  runtime::Device* device;

  std::mutex mutex;
  WorkSize size;
  std::vector<KernelArgument> arguments;
  std::vector<std::string> labels;
  runtime::Bindings bindings;
};

Kernel::Kernel(std::shared_ptr<runtime::Module> code, Device device, std::string_view name, WorkSize size,
               std::vector<KernelArgument> arguments)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.kernel = code->find(name);
  if (!state.kernel)
    throw ArgumentError(fmt::format("the program has no kernel \"{}\"; it has {}", name,
                                    runtime::listed(code->kernel_names())));
  state.code = std::move(code);
  state.device = &api::runtime_device(device);
  state.size = size;
  check_arguments(state.signature(), arguments);
  state.labels.resize(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    state.require_on_device(i, arguments[i].parts());
    state.take_label(i, arguments[i].parts().label);
  }
  state.arguments = std::move(arguments);
}

Kernel::Kernel(Kernel&&) noexcept = default;
Kernel& Kernel::operator=(Kernel&&) noexcept = default;
Kernel::~Kernel() = default;

const std::string& Kernel::name() const { return state_->signature().name; }

Device Kernel::device() const { return api::public_device(*state_->device); }

WorkSize Kernel::global_size() const {
  const std::lock_guard lock(state_->mutex);
  return state_->size;
}

void Kernel::set_global_size(WorkSize size) {
  const std::lock_guard lock(state_->mutex);
  state_->size = size;
}

Kernel& Kernel::set(std::size_t index, KernelArgument argument) {
  const std::lock_guard lock(state_->mutex);
  if (index >= state_->arguments.size())
    throw ArgumentError(fmt::format("kernel {}: it has no argument {}; it takes {}, counted from 0", name(),
                                    index, state_->arguments.size()));
  state_->set(index, std::move(argument));
  return *this;
}

Kernel& Kernel::set(std::string_view label, KernelArgument argument) {
  const std::lock_guard lock(state_->mutex);
  const auto found = std::ranges::find(state_->labels, label);
  if (label.empty() || found == state_->labels.end()) {
    std::vector<std::string> labels = state_->labels;
    std::erase(labels, "");
    throw ArgumentError(
        fmt::format("kernel {}: no argument has the label \"{}\"; it has {}. Names in the source are not "
                    "labels: use label",
                    name(), label, runtime::listed(labels)));
  }
  state_->set(found - state_->labels.begin(), std::move(argument));
  return *this;
}

void Kernel::launch(const Launch& shape) const {
  State& state = *state_;
  const std::lock_guard lock(state.mutex);
  const runtime::KernelSignature& signature = state.signature();
  const runtime::Grid grid =
      make_grid(signature, {shape.global ? shape.global : state.size, shape.local, shape.offset});
  if (is_empty(grid)) return;

  for (std::size_t i = 0; i < state.arguments.size(); ++i)
    if (const ArgumentParts& argument = state.arguments[i].parts(); argument.buffer.storage)
      argument.buffer.storage->claims().wait(runtime::range_of(argument.buffer),
                                             use_of(argument, signature.parameters[i]));
  try {
    state.bindings.bind(*state.device, signature, state.arguments);
    runtime::launch_traced(*state.kernel, *state.device, grid, state.bindings.raw());
    state.bindings.write_back();
  } catch (...) {
    state.bindings.clear();
    throw;
  }
  state.bindings.clear();
}

}  // namespace skel

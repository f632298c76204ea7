#include "skel/runtime/environment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/api/device_access.hpp"
#include "runtime/api/program_code.hpp"
#include "runtime/buffers/gate.hpp"
#include "runtime/device/registry.hpp"
#include "runtime/support/origin.hpp"
#include "runtime/tasks/dispatcher.hpp"
#include "skel/device_info.hpp"
#include "skel/error.hpp"

namespace skel {
namespace {

using runtime::ArgumentForm;
using runtime::ArgumentParts;
using runtime::Direction;
using runtime::placement::DeviceSet;
using runtime::placement::only;
using runtime::tasks::Job;
using Devices = std::vector<runtime::Device*>;

constexpr int most_workers = 1024;
constexpr std::string_view resident_in_part =
    "only part of this memory is resident; end that with the done flag, or replace it with the invalid flag";

Devices devices_for(const EnvironmentOptions& options) {
  if (options.workers < 1 || options.workers > most_workers)
    throw ArgumentError(
        fmt::format("an environment has 1 to {} workers, not {}", most_workers, options.workers));
  return options.devices ? runtime::local_members(api::runtime_device(*options.devices))
                         : runtime::default_devices();
}

std::string_view name_of(DeviceClass device_class) {
  constexpr std::array<std::string_view, 5> names{"any", "cpu", "gpu", "fpga", "dataflow"};
  return names[static_cast<std::size_t>(device_class)];
}

bool refers_to_resident(const ArgumentParts& argument) {
  return argument.is_resident || argument.is_invalid || argument.is_done;
}

/// Why a transfer cannot take the argument, or empty text.
std::string_view find_fault(const ArgumentParts& argument) {
  if (argument.form == ArgumentForm::Value || argument.form == ArgumentForm::Local)
    return "only memory can be transferred";
  if (!argument.host.empty() && argument.direction == Direction::Output)
    return "no device holds this memory, so nothing can come back; make it resident, and dynamic";
  return {};
}

}  // namespace

struct Environment::State {
  explicit State(const EnvironmentOptions& options)
      : devices(devices_for(options)),
        library(devices),
        dispatcher(devices, options.workers, options.pin_workers, options.scheduling) {
    for (const runtime::Device* device : devices) classes.push_back(device->info().device_class);
  }

  /// Those of `able` that meet the options. There is at least one.
  DeviceSet choose(const Job& job, DeviceSet able, DeviceClass device_class,
                   std::optional<Device> device) const {
    DeviceSet wanted = 0;
    for (std::size_t i = 0; i < devices.size(); ++i)
      if ((device_class == DeviceClass::any || device_class == classes[i]) &&
          (!device || devices[i] == &api::runtime_device(*device)))
        wanted |= only(i);
    if ((wanted & able) != 0) return wanted & able;
    std::string request = device ? "is " + device->name() : "";
    if (device_class != DeviceClass::any)
      request += fmt::format("{}is of the class {}", device ? " and " : "", name_of(device_class));
    throw DeviceError(fmt::format("{}: no device {}{}; the environment has {}", job.describe(), request,
                                  wanted != 0 ? " and can run its program" : "",
                                  runtime::tasks::names_of(devices)));
  }

  Future start(std::unique_ptr<Job> job) {
    for (const KernelArgument& argument : job->arguments)
      if (runtime::tasks::is_returned(argument.parts())) runtime::before_write(argument.parts().host);
    dispatcher.residents().keep_or_release(job->arguments);
    Future future(job->completion);
    dispatcher.submit(std::move(job));
    return future;
  }

  const runtime::Origin origin;
  const Devices devices;
  std::vector<DeviceClass> classes;
  runtime::tasks::Library library;
  runtime::tasks::Dispatcher dispatcher;
};

Task& Task::add(KernelArgument argument) {
  if (arguments_.size() == count_)
    throw ArgumentError(
        fmt::format("kernel {}: the task was made for {} arguments, and has them all", kernel_, count_));
  arguments_.push_back(std::move(argument));
  return *this;
}

Environment::Environment(const EnvironmentOptions& options) : state_(new State(options)) {}

void Environment::Closer::operator()(State* state) const {
  // A child of `fork` has no workers to wait for.
  if (!state->origin.is_inherited()) delete state;
}

Environment::State& Environment::state() const {
  if (!state_) throw ArgumentError("this environment was moved from");
  if (state_->origin.is_inherited())
    throw DeviceError("an environment cannot be used after fork; make another in the child");
  return *state_;
}

std::vector<Device> Environment::devices() const {
  std::vector<Device> list;
  list.reserve(state().devices.size());
  for (runtime::Device* device : state().devices) list.push_back(api::public_device(*device));
  return list;
}

bool Environment::uses_daemon() const { return state().dispatcher.uses_daemon(); }

std::size_t Environment::resident_bytes() const {
  std::size_t bytes = 0;
  for (const auto& storage : state().dispatcher.residents().all())
    for (const runtime::Device* device : state().devices) bytes += storage->resident_bytes(*device);
  return bytes;
}

void Environment::load(const std::string& path, const LoadOptions& options) {
  state().library.add(
      api::make_code(api::read_program(path), path, options.kind, options.compiler_arguments));
}

void Environment::load_text(std::string_view text, const LoadOptions& options) {
  state().library.add(api::make_code(std::string(text), "", options.kind, options.compiler_arguments));
}

detail::BufferPart Environment::register_bytes(std::span<std::byte> memory, const RegisterOptions& options) {
  return state().dispatcher.residents().register_memory(memory, options.dynamic);
}

Future Environment::submit(const Task& task, const TaskOptions& options) {
  if (task.arguments_.size() != task.count_)
    throw ArgumentError(fmt::format("kernel {}: the task was made for {} arguments, but has {}", task.kernel_,
                                    task.count_, task.arguments_.size()));
  return submit(task.kernel_, options, task.arguments_);
}

Future Environment::submit(std::string_view kernel, const TaskOptions& options,
                           std::vector<KernelArgument> arguments) {
  auto job = std::make_unique<Job>();
  job->kernel = &state().library.find(kernel);
  const runtime::KernelSignature& signature = *job->kernel->signature;
  check_arguments(signature, arguments);
  job->grid = make_grid(signature, {options.global, options.local, options.offset});
  job->allowed = state().choose(*job, job->kernel->devices, options.device_class, options.device);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    if (ArgumentParts& argument = arguments[i].parts();
        refers_to_resident(argument) && !state().dispatcher.residents().resolve(argument))
      reject_argument(signature, i, resident_in_part);
  job->arguments = std::move(arguments);
  return state().start(std::move(job));
}

Future Environment::transfer(const TransferOptions& options, std::vector<KernelArgument> arguments) {
  if (options.copies < 1)
    throw ArgumentError(fmt::format("transfer: it cannot make {} copies", options.copies));
  auto last = std::make_unique<Job>();
  last->allowed =
      state().choose(*last, runtime::placement::every_device, options.device_class, options.device);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    ArgumentParts& argument = arguments[i].parts();
    std::string_view fault = runtime::find_contradiction(argument);
    const bool is_sought = refers_to_resident(argument) || argument.direction == Direction::Output;
    if (fault.empty() && is_sought && !state().dispatcher.residents().resolve(argument))
      fault = resident_in_part;
    if (fault.empty()) fault = find_fault(argument);
    if (!fault.empty()) throw ArgumentError(fmt::format("transfer, argument {}: {}", i, fault));
  }

  // Each further copy is a job that only sends, to a device of its own. The last job comes after them.
  for (int copy = 1; copy < options.copies && !std::has_single_bit(last->allowed); ++copy) {
    auto job = std::make_unique<Job>();
    job->allowed = only(std::countr_zero(last->allowed));
    last->allowed &= ~job->allowed;
    for (KernelArgument& argument : arguments) {
      if (!runtime::tasks::is_sent(argument.parts())) continue;
      job->arguments.emplace_back(argument).done(false).parts().direction = Direction::Input;
      argument.invalid(false);
    }
    last->parts.push_back(job->completion);
    state().start(std::move(job));
  }
  last->arguments = std::move(arguments);
  return state().start(std::move(last));
}

void Environment::wait() {
  if (const std::exception_ptr error = state().dispatcher.drain()) std::rethrow_exception(error);
}

}  // namespace skel

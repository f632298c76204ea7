#include "runtime/exports/function.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/cpu/native_linker.hpp"
#include "runtime/cuda/architecture.hpp"
#include "runtime/plan/format.hpp"
#include "runtime/support/parse.hpp"
#include "runtime/support/side_by_side.hpp"
#include "runtime/trace/span.hpp"
#include "skel/error.hpp"

namespace skel::runtime::exports {
namespace {

/// How well code for that target suits the device, or 0 if it cannot run there.
unsigned suitability(std::string_view text, const Target& device) {
  const auto [backend, architecture] = QualifiedName(text);
  if (backend != name_of(device.backend)) return 0;
  if (device.backend == Backend::Cuda) {
    const unsigned version = cuda::sm_number(architecture.value_or(""));
    return version <= cuda::sm_number(device.architecture) ? version : 0;
  }
  if (architecture == "x86-64-v4") return __builtin_cpu_supports("x86-64-v4") ? 4 : 0;
  if (architecture == "x86-64-v3") return __builtin_cpu_supports("x86-64-v3") ? 3 : 0;
  return 1;
}

void check_status(Device& device, const DeviceArray& status) {
  std::byte spoiled{};
  device.read(status.buffer, {&spoiled, 1});
  if (spoiled != std::byte{0})
    throw IndexError(
        "a result depends on an index that was out of range; keep indices from data within "
        "[0, extent), or guard them with select or at_or");
}

}  // namespace

Function::Function(const skel_export& linked)
    : interface_(load_interface(linked.interface)), editions_(linked.editions) {}

Function& Function::of(skel_export& linked) {
  Function* present = linked.function.load(std::memory_order_acquire);
  if (present) return *present;
  std::unique_ptr<Function> fresh(new Function(linked));
  return linked.function.compare_exchange_strong(present, fresh.get()) ? *fresh.release() : *present;
}

Function::Installation& Function::install(Device& device) {
  if (const auto found = installations_.find(&device); found != installations_.end()) return found->second;
  const std::vector<std::string>& targets = interface_.targets;
  const auto rank = [&](const std::string& target) { return suitability(target, device.target()); };
  const auto best = std::ranges::max_element(targets, {}, rank);
  if (best == targets.end() || rank(*best) == 0)
    throw DeviceError(fmt::format("it was compiled for {}, so it cannot run on {}{}",
                                  fmt::join(targets, ", "), device.name(),
                                  device.target().backend == Backend::Reference
                                      ? ""
                                      : "; give skelc the target " + to_string(device.target())));

  const LinkedEdition& linked = editions_[best - targets.begin()];
  Installation installation{load_edition(linked.saved), linked.entries};
  for (const auto& [type, extents, bytes] : interface_.constants) {
    installation.constants.push_back({type, extents, device.allocate(bytes.size())});
    device.write(installation.constants.back().buffer, std::as_bytes(std::span(bytes)));
  }
  return installations_.emplace(&device, std::move(installation)).first->second;
}

const Executable& Function::load(Installation& installation, std::size_t choice, Device& device) {
  if (const auto found = installation.plans.find(choice); found != installation.plans.end())
    return found->second;
  const Edition& edition = installation.edition;
  Plan plan = load_plan(std::as_bytes(std::span(edition.choices[choice].plan)));
  std::vector<std::pair<KernelImage, std::shared_ptr<LoadedKernel>*>> missing;
  for (KernelImage image : plan.kernels) {
    std::shared_ptr<LoadedKernel>& loaded = installation.kernels[image.name];
    if (loaded || std::ranges::count(missing, &loaded, [](const auto& one) { return one.second; }) != 0)
      continue;
    const auto kernel = std::ranges::find(edition.kernels, image.name, &Edition::Kernel::name);
    if (plan.backend == Backend::Cpu) {
      register_native_kernel(image.name, installation.entries[kernel - edition.kernels.begin()]);
      loaded = device.load(image);
    } else {
      image.code = kernel->code;
      missing.emplace_back(std::move(image), &loaded);
    }
  }
  side_by_side(missing.size(), [&](std::size_t k) {
    const trace::Span span(trace::Category::Compile, missing[k].first.name);
    *missing[k].second = device.load(missing[k].first);
  });
  std::vector<std::shared_ptr<LoadedKernel>> kernels;
  kernels.reserve(plan.kernels.size());
  for (const KernelImage& image : plan.kernels) kernels.push_back(installation.kernels[image.name]);
  return installation.plans.emplace(choice, Executable(std::move(plan), device, std::move(kernels)))
      .first->second;
}

Buffer Function::scalar(Device& device, std::size_t parameter, std::span<const std::byte> value) {
  const std::lock_guard lock(mutex_);
  auto& [kept, memory] = install(device).scalars[parameter];
  if (!std::ranges::equal(kept, value)) {
    // New memory, since another thread may be about to launch with the old. Unlike a copy, a fill does not
    // wait.
    Buffer fresh = device.allocate(value.size());
    device.fill(fresh, 0, value.size(), value);
    kept.assign(value.begin(), value.end());
    memory = std::move(fresh);
  }
  return memory;
}

std::vector<DeviceArray> Function::call(Device& device, std::vector<DeviceArray> inputs) {
  std::vector<std::int64_t> extents;
  for (const DeviceArray& input : inputs)
    extents.insert(extents.end(), input.extents.begin(), input.extents.end());

  std::unique_lock lock(mutex_);
  Installation& installation = install(device);
  const Edition& edition = installation.edition;
  if (installation.extents != extents) {
    installation.choice = choose(edition, extents).value_or(edition.first_general);
    installation.extents = std::move(extents);
  }
  const std::size_t choice = installation.choice;
  const Executable& executable = load(installation, choice, device);
  lock.unlock();

  const std::size_t given = inputs.size();
  for (const std::uint32_t constant : edition.choices[choice].constants)
    inputs.push_back(installation.constants[constant]);
  std::vector<DeviceArray> outputs = runtime::call(executable, inputs, inputs.size() - given);
  for (; outputs.size() > interface_.results.size(); outputs.pop_back()) check_status(device, outputs.back());
  return outputs;
}

}  // namespace skel::runtime::exports

#include "runtime/plan/executable.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "runtime/device/counters.hpp"
#include "runtime/trace/span.hpp"

namespace skel::runtime {
namespace {

void require_fit(const Plan& plan, const Device& device) {
  const Target& target = device.target();
  if (plan.backend != target.backend)
    throw DeviceError(fmt::format("a plan for {} cannot run on {}", name_of(plan.backend), device.name()));
  const auto most = std::min<std::uint64_t>(target.max_arguments, most_kernel_arguments);
  for (const KernelImage& kernel : plan.kernels)
    if (const auto count = std::uint64_t{kernel.buffer_count} + kernel.value_count; count > most)
      throw DeviceError(fmt::format("the kernel {} takes {} arguments, but {} allows {}", kernel.name, count,
                                    device.name(), most));
}

std::vector<std::shared_ptr<LoadedKernel>> load_kernels(const Plan& plan, Device& device) {
  require_fit(plan, device);
  std::vector<std::shared_ptr<LoadedKernel>> kernels;
  kernels.reserve(plan.kernels.size());
  for (const KernelImage& image : plan.kernels) kernels.push_back(device.load(image));
  return kernels;
}

std::size_t first_donating_step(const Plan& plan) {
  std::size_t first = 0;
  std::size_t after_last_launch = 0;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    if (std::holds_alternative<Launch>(plan.steps[i])) after_last_launch = i + 1;
    if (std::holds_alternative<Allocate>(plan.steps[i])) first = after_last_launch;
  }
  return first;
}

}  // namespace

/// Carries out steps, for one call of `run`.
class Executable::Run {
 public:
  Run(const Executable& executable, Device& device, std::span<const std::int64_t> values,
      std::span<Buffer> slots)
      : executable_(executable), device_(device), values_(values), slots_(slots) {}

  void allow_donors(const std::vector<bool>& expendable) { expendable_ = &expendable; }

  void operator()(const Allocate& step) const {
    if (buffer(step.slot).size() != 0) return;
    const auto bytes = static_cast<std::size_t>(value(step.bytes));
    const auto donor =
        std::ranges::find_if(step.donors, [&](Slot input) { return can_donate(input, bytes); });
    buffer(step.slot) = donor != step.donors.end() ? buffer(*donor) : device_.allocate(bytes);
  }

  void operator()(const BindTickets& step) const { buffer(step.slot) = device_.tickets(); }

  void operator()(const Launch& step) const {
    const std::int64_t groups = value(step.groups);
    if (groups <= 0) return;
    std::array<std::uint64_t, most_kernel_arguments> arguments;
    std::uint64_t* next = arguments.data();
    for (const Slot slot : step.buffers) *next++ = static_cast<std::uint64_t>(buffer(slot).native());
    for (const ValueId id : step.values) *next++ = static_cast<std::uint64_t>(value(id));
    const std::size_t kernel = index_of(step.kernel);
    const trace::Span span(trace::Category::Kernel, executable_.plan_.kernels[kernel].name, device_, groups);
    executable_.kernels_[kernel]->launch(device_, groups, {arguments.data(), next});
    counters().launches.fetch_add(1, std::memory_order_relaxed);
  }

  void operator()(const Clear& step) const { device_.clear(buffer(step.slot)); }

  void operator()(const Release& step) const { buffer(step.slot) = {}; }

 private:
  Buffer& buffer(Slot slot) const { return slots_[index_of(slot)]; }
  std::int64_t value(ValueId id) const { return values_[index_of(id)]; }

  bool can_donate(Slot input, std::size_t bytes) const {
    if (!expendable_ || index_of(input) >= expendable_->size() || !(*expendable_)[index_of(input)])
      return false;
    // A buffer in two slots is either another input too, or already given away.
    const Buffer& offered = buffer(input);
    return offered.size() == bytes && !offered.is_wrapped() && std::ranges::count(slots_, offered) == 1;
  }

  const Executable& executable_;
  Device& device_;
  std::span<const std::int64_t> values_;
  std::span<Buffer> slots_;
  const std::vector<bool>* expendable_ = nullptr;
};

Executable::Executable(Plan plan, Device& device)
    : plan_(std::move(plan)),
      device_(&device),
      kernels_(load_kernels(plan_, device)),
      first_donating_step_(first_donating_step(plan_)) {}

Executable::Executable(Plan plan, Device& device, std::vector<std::shared_ptr<LoadedKernel>> kernels)
    : plan_(std::move(plan)),
      device_(&device),
      kernels_(std::move(kernels)),
      first_donating_step_(first_donating_step(plan_)) {
  require_fit(plan_, device);
}

void Executable::run(Device& device, std::span<const std::int64_t> values, std::span<Buffer> slots,
                     const std::vector<bool>& expendable) const {
  Run steps(*this, device, values, slots);
  for (std::size_t i = 0; const Step& step : plan_.steps) {
    if (i++ == first_donating_step_) steps.allow_donors(expendable);
    std::visit(steps, step);
  }
}

}  // namespace skel::runtime

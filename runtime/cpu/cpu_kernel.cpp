#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "runtime/cpu/cpu_device.hpp"
#include "runtime/cpu/group_runner.hpp"
#include "runtime/device/counters.hpp"
#include "runtime/kernels/kernel_compiler.hpp"
#include "runtime/support/rounding.hpp"
#include "skel/device_info.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

/// A kernel that is launched with yet more group sizes runs them with its general code.
constexpr std::size_t most_specializations = 32;
/// Few kernels have more parameters, and those allocate as they launch.
constexpr std::size_t usual_parameters = 32;

/// For a kernel that cooperates. It favours whole vectors, and then enough groups for all threads.
Extents3 choose_group(const Extents3& global) {
  constexpr std::size_t usual_size = 256;
  constexpr std::size_t widest_vector = 16;
  const std::uint32_t axis = vector_dimension(global);
  const auto largest_divisor = [&](std::size_t limit, std::size_t step) {
    while (limit > 0 && global[axis] % limit != 0) limit -= step;
    return limit;
  };
  Extents3 group{1, 1, 1};
  group[axis] = largest_divisor(usual_size, widest_vector);
  if (group[axis] == 0) group[axis] = largest_divisor(usual_size, 1);
  if (group[axis] < widest_vector)
    group[axis] = largest_divisor(std::min(global[axis], cpu_largest_group), 1);
  return group;
}

Extents3 row_along(std::uint32_t axis) {
  Extents3 key{1, 1, 1};
  key[axis] = 0;
  return key;
}

bool has_small_ids(const Grid& grid) {
  for (std::size_t axis = 0; axis < grid.global.size(); ++axis)
    if (grid.global[axis] > small_id_limit || grid.offset[axis] > small_id_limit - grid.global[axis])
      return false;
  return true;
}

std::size_t largest_buffer_bytes(std::span<const RawArgument> arguments) {
  std::size_t largest = 0;
  for (const RawArgument& argument : arguments)
    if (const auto* memory = std::get_if<RawMemory>(&argument)) largest = std::max(largest, memory->bytes);
  return largest;
}

class CpuKernel final : public RawKernel {
 public:
  CpuKernel(KernelSignature signature, CompileKernel compile, Device& device)
      : signature_(std::move(signature)),
        compile_(std::move(compile)),
        device_(device),
        threads_(device.info().processing_elements) {}

  const KernelSignature& signature() const override { return signature_; }

  void launch(const Grid& grid, std::span<const RawArgument> arguments) override {
    std::optional<Extents3> group = grid.local;
    if (group) check_size(*group);
    const GroupRunner& runner = choose_code(grid, group, arguments);
    if (!group) group = runner.code().runs_rows != 0 ? Extents3{1, 1, 1} : choose_group(grid.global);

    std::array<std::uint64_t, usual_parameters> few;
    std::vector<std::uint64_t> many(arguments.size() > few.size() ? arguments.size() : 0);
    const std::span<std::uint64_t> words = many.empty() ? std::span<std::uint64_t>(few) : many;
    std::size_t local_bytes = runner.code().local_bytes;
    for (std::size_t index = 0; index < arguments.size(); ++index)
      words[index] = word_of(arguments[index], local_bytes);
    if (local_bytes > cpu_local_memory_bytes) refuse_local_memory(local_bytes);

    runner.run(grid, *group, words, local_bytes, device_, threads_);
    counters().launches.fetch_add(1, std::memory_order_relaxed);
  }

 private:
  struct Specialization {
    Extents3 key;
    std::unique_ptr<GroupRunner> runner;
  };

  void check_size(const Extents3& group) const {
    if (std::ranges::max(group) > cpu_largest_group || group[0] * group[1] * group[2] > cpu_largest_group)
      throw ArgumentError(fmt::format("{} cannot run in groups of {}: {} takes up to {} work-items",
                                      signature_.name, to_string(group), device_.name(), cpu_largest_group));
  }

  [[noreturn]] void refuse_local_memory(std::size_t bytes) const {
    throw ArgumentError(fmt::format("{} needs {} bytes of local memory, and {} has {}", signature_.name,
                                    bytes, device_.name(), cpu_local_memory_bytes));
  }

  std::uint64_t word_of(const RawArgument& argument, std::size_t& local_bytes) const {
    if (const auto* value = std::get_if<std::span<const std::byte>>(&argument))
      return reinterpret_cast<std::uint64_t>(value->data());
    if (const auto* memory = std::get_if<RawMemory>(&argument))
      return static_cast<std::uint64_t>(memory->start);
    const std::size_t bytes = std::get<LocalBytes>(argument).count;
    if (bytes > cpu_local_memory_bytes) refuse_local_memory(bytes);
    const std::size_t offset = round_up(local_bytes, buffer_alignment);
    local_bytes = offset + bytes;
    return offset;
  }

  const GroupRunner& choose_code(const Grid& grid, const std::optional<Extents3>& group,
                                 std::span<const RawArgument> arguments) {
    if (!has_small_ids(grid)) return general();
    for (;;) {
      // Until the first code tells, the guess is the middle one, and compiling corrects it.
      const GroupUse use = use_.load(std::memory_order_relaxed);
      const bool takes_rows =
          use == GroupUse::None || (use == GroupUse::Position && (!group || *group == Extents3{1, 1, 1}));
      const Extents3 key = takes_rows ? row_along(vector_dimension(grid.global))
                           : group    ? *group
                                      : choose_group(grid.global);
      if (const GroupRunner* runner = find(key))
        return largest_buffer_bytes(arguments) <= runner->code().largest_buffer_bytes ? *runner : general();
      if (!specialize(key)) return general();
    }
  }

  const GroupRunner* find(const Extents3& key) const {
    const std::span known(specializations_.data(), specialization_count_.load(std::memory_order_acquire));
    const auto found = std::ranges::find(known, key, &Specialization::key);
    return found == known.end() ? nullptr : found->runner.get();
  }

  /// Fails if there is no room.
  bool specialize(Extents3 key) {
    const std::lock_guard lock(compiling_);
    if (find(key)) return true;
    const std::size_t count = specialization_count_;
    if (count == most_specializations) return false;
    auto runner = std::make_unique<GroupRunner>(signature_.name, compile_(key));
    use_ = runner->code().use;
    if (!runner->can_run()) return true;
    if (runner->code().use == GroupUse::None && std::ranges::min(key) > 0)
      key = row_along(runner->code().dimension);
    specializations_[count] = {key, std::move(runner)};
    specialization_count_.store(count + 1, std::memory_order_release);
    return true;
  }

  const GroupRunner& general() {
    const std::lock_guard lock(compiling_);
    if (!general_) general_.emplace(signature_.name, compile_(std::nullopt));
    return *general_;
  }

  KernelSignature signature_;
  CompileKernel compile_;
  Device& device_;
  int threads_;

  std::mutex compiling_;
  std::atomic<GroupUse> use_ = GroupUse::Position;
  std::array<Specialization, most_specializations> specializations_;
  std::atomic<std::size_t> specialization_count_ = 0;
  std::optional<GroupRunner> general_;
};

}  // namespace

std::unique_ptr<RawKernel> make_cpu_kernel(KernelSignature signature, CompileKernel compile, Device& device) {
  return std::make_unique<CpuKernel>(std::move(signature), std::move(compile), device);
}

}  // namespace skel::runtime

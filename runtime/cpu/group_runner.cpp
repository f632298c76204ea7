#include "runtime/cpu/group_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <mutex>
#include <vector>

#include "runtime/cpu/cpu_device.hpp"
#include "runtime/cpu/float_environment.hpp"
#include "runtime/support/rounding.hpp"
#include "runtime/support/spin_lock.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

using Clock = std::chrono::steady_clock;

/// Less work than either of these is done before other threads would be of help.
constexpr double instructions_worth_sharing = 30'000;
constexpr std::chrono::microseconds time_worth_sharing{10};
/// Enough to even out work-items that differ in cost.
constexpr std::size_t tasks_per_thread = 64;
/// A call's length must fit in 31 bits.
constexpr std::size_t longest_row = std::size_t{1} << 24;
/// Local and private memory up to this size lie on the stack.
constexpr std::size_t most_stack_bytes = std::size_t{32} << 10;

std::size_t product(const Extents3& extents) { return extents[0] * extents[1] * extents[2]; }

/// The grid, cut into *boxes* that are one call each: groups, or pieces of rows. A *task* is a run of boxes.
class Launch {
 public:
  Launch(GroupEntry entry, const Grid& grid, const Extents3& box, const std::uint64_t* arguments,
         std::size_t local_bytes)
      : entry_(entry), grid_(grid), box_(box), arguments_(arguments), local_bytes_(local_bytes) {
    for (std::size_t axis = 0; axis < box.size(); ++axis)
      counts_[axis] = divide_up(grid.global[axis], box[axis]);
  }

  std::size_t boxes() const { return product(counts_); }

  /// Gives each of `threads` threads that many bytes, in place of its stack.
  void reserve(std::size_t bytes, Device& device, std::size_t threads) {
    memory_ = device.allocate(bytes * threads);
    part_bytes_ = bytes;
    part_locks_ = std::vector<SpinLock>(threads);
  }

  void run_here(std::size_t first, std::size_t end) {
    if (part_locks_.empty()) {
      alignas(buffer_alignment) std::array<std::byte, most_stack_bytes> stack;
      return run_boxes(first, end, stack.data());
    }
    std::size_t part = 0;
    while (!part_locks_[part].try_lock()) part = (part + 1) % part_locks_.size();
    const std::lock_guard lock(part_locks_[part], std::adopt_lock);
    run_boxes(first, end, memory_.host_bytes().data() + part * part_bytes_);
  }

  /// Runs boxes until they are done or have taken long enough to share the rest. Gives how many it ran.
  std::size_t run_briefly() {
    const Clock::time_point deadline = Clock::now() + time_worth_sharing;
    std::size_t done = 0;
    do {
      const std::size_t end = std::min(boxes(), done + done / 2 + 1);
      run_here(std::exchange(done, end), end);
    } while (done < boxes() && Clock::now() < deadline);
    return done;
  }

  /// Runs the boxes from `first` on. Gives about how long one thread would have taken, going by the first
  /// task.
  Clock::duration run_shared(std::size_t first, std::size_t threads) {
    first_shared_ = first;
    task_boxes_ = divide_up(boxes() - first, threads * tasks_per_thread);
    const auto tasks = static_cast<std::int64_t>(divide_up(boxes() - first, task_boxes_));
    const auto self = reinterpret_cast<std::uint64_t>(this);
    run_groups([](const std::uint64_t* launch,
                  std::int64_t task) { reinterpret_cast<Launch*>(*launch)->run_task(task); },
               &self, tasks);
    return first_task_time_ * tasks;
  }

 private:
  void run_task(std::size_t task) {
    const Clock::time_point start = task == 0 ? Clock::now() : Clock::time_point();
    const std::size_t first = first_shared_ + task * task_boxes_;
    run_here(first, std::min(first + task_boxes_, boxes()));
    if (task == 0) first_task_time_ = Clock::now() - start;
  }

  void run_boxes(std::size_t first, std::size_t end, std::byte* memory) const {
    GroupPlace place{.group_count = counts_,
                     .global_size = grid_.global,
                     .offset = grid_.offset,
                     .rank = static_cast<std::size_t>(grid_.rank)};
    const auto move_to = [&](std::size_t axis, std::size_t index) {
      place.group_id[axis] = index;
      place.first[axis] = grid_.offset[axis] + index * box_[axis];
      place.extents[axis] = std::min(box_[axis], grid_.global[axis] - index * box_[axis]);
    };
    for (std::size_t axis = 0, rest = first; axis < box_.size(); rest /= counts_[axis++])
      move_to(axis, rest % counts_[axis]);
    for (std::size_t box = first; box < end; ++box) {
      entry_(arguments_, &place, memory, memory + local_bytes_);
      std::size_t axis = 0;
      while (axis < 2 && place.group_id[axis] + 1 == counts_[axis]) move_to(axis++, 0);
      move_to(axis, place.group_id[axis] + 1);
    }
  }

  GroupEntry entry_;
  const Grid& grid_;
  Extents3 box_;
  Extents3 counts_{};
  const std::uint64_t* arguments_;
  std::size_t local_bytes_;

  Buffer memory_;
  std::size_t part_bytes_ = 0;
  std::vector<SpinLock> part_locks_;

  std::size_t first_shared_ = 0;
  std::size_t task_boxes_ = 1;
  Clock::duration first_task_time_{};
};

}  // namespace

GroupRunner::GroupRunner(std::string kernel_name, std::string_view compiled)
    : kernel_name_(std::move(kernel_name)) {
  if (compiled.size() >= sizeof code_) std::memcpy(&code_, compiled.data(), sizeof code_);
  if (compiled.size() < sizeof code_ || code_.version != GroupCode::current_version)
    throw CompileError(fmt::format("the code of {} is from another version of skel", kernel_name_));
  if (compiled.size() == sizeof code_) return;
  native_ =
      link_native({.name = std::string(group_entry_name), .code = std::string(compiled.substr(sizeof code_))},
                  kernel_name_);
  // The cast through `void (*)()` says that the types differ on purpose.
  entry_ = reinterpret_cast<GroupEntry>(reinterpret_cast<void (*)()>(native_->entry()));
}

void GroupRunner::run(const Grid& grid, const Extents3& group, std::span<const std::uint64_t> arguments,
                      std::size_t local_bytes, Device& device, int threads) const {
  const std::size_t axis = code_.dimension;
  const auto vectors_in = [&](Extents3 extents) {
    extents[axis] = divide_up(extents[axis], code_.lanes);
    return product(extents);
  };
  const std::size_t vectors = vectors_in(grid.global);
  const bool is_large =
      static_cast<double>(vectors) * static_cast<double>(code_.instructions) >= instructions_worth_sharing;
  const bool may_share = threads > 1 && (is_large || code_.has_loops != 0);

  Extents3 box = group;
  if (code_.runs_rows != 0) {
    const std::size_t length =
        may_share ? divide_up(vectors, threads * tasks_per_thread) * code_.lanes : longest_row;
    box = {1, 1, 1};
    box[axis] = std::min(length, longest_row);
  }
  local_bytes = round_up(local_bytes, buffer_alignment);
  const std::size_t private_bytes =
      code_.shared_private_bytes + code_.private_bytes_per_vector * vectors_in(box);
  if (private_bytes > cpu_private_memory_bytes)
    throw ArgumentError(fmt::format("{} needs {} bytes of private memory for a group, and {} has {}",
                                    kernel_name_, private_bytes, device.name(), cpu_private_memory_bytes));

  Launch launch(entry_, grid, box, arguments.data(), local_bytes);
  if (local_bytes + private_bytes > most_stack_bytes)
    launch.reserve(local_bytes + private_bytes, device,
                   may_share ? std::min<std::size_t>(threads, launch.boxes()) : 1);
  const DefaultFloatEnvironment environment;
  if (!may_share || launch.boxes() == 1) return launch.run_here(0, launch.boxes());
  // Only running a loop tells how long it takes.
  const bool is_known_slow = is_large || is_slow_.load(std::memory_order_relaxed);
  const std::size_t done = is_known_slow ? 0 : launch.run_briefly();
  if (done == launch.boxes()) return;
  const Clock::duration time = launch.run_shared(done, threads);
  if (!is_large) is_slow_.store(!is_known_slow || time > time_worth_sharing, std::memory_order_relaxed);
}

}  // namespace skel::runtime

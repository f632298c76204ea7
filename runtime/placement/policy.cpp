#include "runtime/placement/policy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "skel/error.hpp"

namespace skel::runtime::placement {
namespace {

/// Rough figures, which only weigh moving data against standing in line.
constexpr std::uint64_t bytes_per_nanosecond = 10;
constexpr std::uint64_t task_nanoseconds = 100'000;

/// Tasks with so little data are started in batches, which pay only if many are placed at once.
constexpr std::uint64_t small_task_bytes = std::uint64_t{64} << 10;
constexpr int small_tasks_in_one = 64;

bool is_full(const SchedulingPolicy& policy, const Prospect& prospect) {
  const bool is_small = policy.placement == Placement::balanced && prospect.total_bytes <= small_task_bytes;
  return policy.placement != Placement::first_fit &&
         prospect.load / (is_small ? small_tasks_in_one : 1) >= policy.saturation;
}

/// The least is the best, and of equals the first.
std::array<std::uint64_t, 3> rank(Placement placement, const Prospect& prospect, std::size_t turn) {
  const std::uint64_t evicts = prospect.room == Room::Now ? 0 : 1;
  const std::uint64_t load = prospect.load;
  switch (placement) {
    case Placement::first_fit: return {evicts};
    case Placement::round_robin: return {evicts, (prospect.device - turn) % most_devices};
    case Placement::near_data: return {prospect.bytes_to_move, evicts, load};
    case Placement::balanced: break;
  }
  return {evicts, (load * task_nanoseconds * bytes_per_nanosecond) + prospect.bytes_to_move};
}

std::chrono::nanoseconds patience(const SchedulingPolicy& policy, std::uint64_t avoidable_bytes) {
  if (policy.placement == Placement::near_data && avoidable_bytes > 0) return policy.longest_wait;
  if (policy.placement != Placement::balanced) return {};
  const std::uint64_t moving = avoidable_bytes / bytes_per_nanosecond;
  if (moving < task_nanoseconds) return {};
  return std::min<std::chrono::nanoseconds>(std::chrono::nanoseconds(moving), policy.longest_wait);
}

}  // namespace

Choice choose(const SchedulingPolicy& policy, std::span<const Prospect> prospects, std::size_t turn) {
  // Rather than wait for ever, a task takes its chance where the room is doubtful.
  const bool has_hope =
      std::ranges::any_of(prospects, [](const Prospect& prospect) { return prospect.room < Room::Doubtful; });
  const auto is_possible = [&](const Prospect& prospect) {
    return prospect.room < (has_hope ? Room::Doubtful : Room::Never);
  };
  // A task with no alternative gains nothing by waiting here, so it stands in line on its device.
  const bool has_alternative = std::ranges::count_if(prospects, is_possible) > 1;
  Choice choice{.is_saturated = prospects.size() > 1};
  std::uint64_t least_to_move = ~std::uint64_t{0};
  for (const Prospect& prospect : prospects) {
    const bool is_saturated = is_full(policy, prospect);
    choice.is_saturated &= is_saturated;
    if (!is_possible(prospect)) continue;
    least_to_move = std::min(least_to_move, prospect.bytes_to_move);
    if (prospect.room == Room::AfterOtherTasks) continue;
    if (is_saturated && (has_alternative || prospect.room != Room::Now)) continue;
    if (!choice.best || rank(policy.placement, prospect, turn) < rank(policy.placement, *choice.best, turn))
      choice.best = &prospect;
  }
  if (!choice.best) return choice;

  // A holder of the data that was free to take the task has already lost on its merits.
  const auto is_busy_holder = [&](const Prospect& prospect) {
    return is_possible(prospect) && prospect.bytes_to_move == least_to_move &&
           (prospect.load >= policy.saturation || prospect.room == Room::AfterOtherTasks);
  };
  if (std::ranges::any_of(prospects, is_busy_holder))
    choice.patience = patience(policy, choice.best->bytes_to_move - least_to_move);
  return choice;
}

void validate(const SchedulingPolicy& policy) {
  if (policy.saturation < 1)
    throw ArgumentError(fmt::format("the saturation is {} tasks, but must be at least 1", policy.saturation));
  if (policy.longest_wait.count() < 0 || policy.longest_wait > std::chrono::hours(24))
    throw ArgumentError(fmt::format("the longest wait is {} ms, but must be between none and a day",
                                    policy.longest_wait.count()));
}

}  // namespace skel::runtime::placement

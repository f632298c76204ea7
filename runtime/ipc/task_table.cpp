#include "runtime/ipc/task_table.hpp"

#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdlib>

#include "runtime/support/error_kinds.hpp"

namespace skel::runtime::ipc {
namespace {

/// How soon a waiter notices that the owner has died.
constexpr timespec patience{.tv_nsec = 50'000'000};

struct Outcome {
  bool has_failed;
  std::uint8_t kind;
  std::array<char, 502> message;
};

struct Slot {
  /// 0 before its first task. Then `running(id)`, and one more once `outcome` is that task's.
  std::atomic<std::uint64_t> state;
  Outcome outcome;
};

constexpr std::uint64_t running(std::uint64_t id) { return (2 * id) + 1; }

Outcome outcome_of(const std::exception_ptr& error) {
  Outcome outcome{.has_failed = error != nullptr};
  try {
    if (error) std::rethrow_exception(error);
  } catch (const std::exception& failure) {
    outcome.kind = kind_of(failure);
    std::string_view(failure.what()).copy(outcome.message.data(), outcome.message.size() - 1);
  }
  return outcome;
}

/// The number is the layout's version.
std::string name_for(pid_t process) { return fmt::format("tasks1.{}", process); }

}  // namespace

struct TaskTable::Layout {
  /// A segment that only the owner has attached, and which so ends with it.
  Segment::Key lifeline;
  /// Waiters sleep on this.
  std::atomic<std::uint32_t> endings;
  std::array<Slot, capacity> slots;

  Slot& operator[](std::uint64_t id) { return slots[id % capacity]; }
};

TaskTable::Layout& TaskTable::layout() const { return *reinterpret_cast<Layout*>(memory_->bytes().data()); }

std::shared_ptr<TaskTable> TaskTable::own() {
  struct Own {
    Segment lifeline{1};
    std::shared_ptr<TaskTable> table = std::make_shared<TaskTable>(std::make_unique<Segment>(sizeof(Layout)));
  };
  // It is never destroyed, since tasks may end during exit. A child of `fork` makes another.
  static Own* current = nullptr;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (current && current->lifeline.key().creator == getpid()) return current->table;

  auto fresh = std::make_unique<Own>();
  madvise(fresh->lifeline.bytes().data(), 1, MADV_DONTFORK);
  fresh->table->layout().lifeline = fresh->lifeline.key();
  fresh->table->memory_->publish(name_for(getpid()));
  current = fresh.release();
  std::atexit([] {
    if (current->lifeline.key().creator == getpid()) current->table->memory_->withdraw();
  });
  return current->table;
}

std::shared_ptr<TaskTable> TaskTable::of(pid_t process) {
  std::unique_ptr<Segment> memory = Segment::attach(name_for(process));
  if (!memory || memory->bytes().size() < sizeof(Layout)) return nullptr;
  return std::make_shared<TaskTable>(std::move(memory));
}

std::uint64_t TaskTable::add() {
  const std::lock_guard lock(mutex_);
  for (std::uint64_t id = next_id_; id < next_id_ + capacity; ++id) {
    std::atomic<std::uint64_t>& state = layout()[id].state;
    if (state % 2 == 1) continue;
    state = running(id);
    next_id_ = id + 1;
    return id;
  }
  throw MemoryError(fmt::format("a process may have at most {} shared tasks unfinished", capacity));
}

void TaskTable::end(std::uint64_t id, const std::exception_ptr& error) noexcept {
  Slot& slot = layout()[id];
  slot.outcome = outcome_of(error);
  slot.state = running(id) + 1;
  ++layout().endings;
  syscall(SYS_futex, &layout().endings, FUTEX_WAKE, INT_MAX);
}

bool TaskTable::has(std::uint64_t id) const {
  const std::uint64_t state = layout()[id].state;
  return state != 0 && (state - 1) / 2 == id;
}

bool TaskTable::is_settled(std::uint64_t id) const {
  return layout()[id].state != running(id) || !layout().lifeline.is_alive();
}

void TaskTable::wait(std::uint64_t id) const {
  for (std::uint32_t seen = layout().endings; !is_settled(id); seen = layout().endings)
    syscall(SYS_futex, &layout().endings, FUTEX_WAIT, seen, &patience);

  const pid_t owner = layout().lifeline.creator;
  const Slot& slot = layout()[id];
  if (slot.state == running(id))
    throw Error(fmt::format("process {} ended before its shared task {} did", owner, id));
  Outcome outcome = slot.outcome;
  // The slot may have gone to a later task meanwhile.
  if (!has(id))
    throw Error(
        fmt::format("shared task {} of process {} is over, but {} later ones have displaced its outcome", id,
                    owner, capacity));
  if (!outcome.has_failed) return;
  outcome.message.back() = '\0';
  error_kinds[outcome.kind % error_kinds.size()].raise(
      fmt::format("shared task {} of process {}: {}", id, owner, outcome.message.data()));
}

}  // namespace skel::runtime::ipc

#include "runtime/memory/pool.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <vector>

#include "runtime/device/counters.hpp"
#include "runtime/memory/guard.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
/// Unused memory that is never worth dropping.
constexpr std::size_t negligible_bytes = 64 * mebibyte;

bool is_guarded() { return configured_guard() != Guard::None; }

std::size_t block_size_for(std::size_t bytes) { return is_guarded() ? bytes : Pool::capacity_for(bytes); }

}  // namespace

/// Every pool. They are all locked across `fork`, so that the child finds none in mid-change.
struct Pool::Registry {
  Registry() { pthread_atfork(lock_all, unlock_all, unlock_all); }

  static Registry& instance() {
    static auto* const registry = new Registry;
    return *registry;
  }
  static void lock_all() {
    instance().mutex.lock();
    for (const Pool* pool : instance().pools) pool->lock_.lock();
  }
  static void unlock_all() {
    for (const Pool* pool : instance().pools) pool->lock_.unlock();
    instance().mutex.unlock();
  }

  /// Made as the library loads: handlers that are registered earlier lock later, and these locks are
  /// innermost.
  static const Registry& loaded;

  std::mutex mutex;
  std::vector<Pool*> pools;
};

const Pool::Registry& Pool::Registry::loaded = instance();

template <Block::Links Block::* links>
void Pool::BlockList<links>::push(Block& block) {
  block.*links = {.newer = nullptr, .older = newest};
  (newest ? (newest->*links).newer : oldest) = &block;
  newest = &block;
}

template <Block::Links Block::* links>
void Pool::BlockList<links>::remove(Block& block) {
  const auto [newer, older] = block.*links;
  (newer ? (newer->*links).older : newest) = older;
  (older ? (older->*links).newer : oldest) = newer;
}

Pool::Pool(std::string name, std::unique_ptr<MemorySource> source, PoolOptions options)
    : name_(std::move(name)),
      source_(std::move(source)),
      limits_(source_->limits()),
      counts_in_peak_(options.counts_in_peak) {
  limits_.total = std::min(limits_.total, options.cap);
  limits_.largest_buffer = std::min({limits_.largest_buffer, limits_.total, std::size_t{1} << address_bits});
  Registry& registry = Registry::instance();
  const std::lock_guard lock(registry.mutex);
  registry.pools.push_back(this);
}

Pool::~Pool() {
  trim(0);
  Registry& registry = Registry::instance();
  const std::lock_guard lock(registry.mutex);
  std::erase(registry.pools, this);
}

std::size_t Pool::capacity_for(std::size_t bytes) {
  // Small blocks take coarse classes, which are reused more often.
  const int kept_bits = bytes < mebibyte ? 3 : class_bits;
  const std::size_t grain = std::max(buffer_alignment, std::bit_floor(bytes) >> kept_bits);
  return (bytes + grain - 1) & ~(grain - 1);
}

/// The capacity's exponent and leading bits, as in a floating-point number.
std::size_t Pool::class_of(std::size_t capacity) {
  const std::size_t exponent = std::bit_width(capacity) - 1;
  return ((exponent - 1) << class_bits) + (capacity << class_bits >> exponent);
}

Buffer Pool::allocate(std::size_t bytes) {
  if (bytes == 0) return {};
  if (bytes > limits_.largest_buffer)
    throw MemoryError(fmt::format("cannot allocate {} bytes on {}: its largest buffer is {} bytes", bytes,
                                  name_, limits_.largest_buffer));
  const auto& candidates = classes_[class_of(capacity_for(bytes))];
  {
    const std::lock_guard lock(lock_);
    if (Block* block = candidates.newest; block && usage_.live + bytes <= limits_.total) {
      withdraw(*block);
      return hand_out(*block, bytes);
    }
  }
  return grow(bytes);
}

Buffer Pool::grow(std::size_t bytes) {
  std::unique_lock lock(lock_);
  const std::size_t most_live = std::max({earlier_peak_, usage_.peak, usage_.live + bytes});
  lock.unlock();
  trim(std::max(negligible_bytes, 2 * most_live));

  std::unique_ptr<Block> block(new Block{.pool = this, .capacity = block_size_for(bytes)});
  block->memory = acquire(bytes);
  if (block->memory == NativeMemory::none) {
    trim(0);
    block->memory = acquire(bytes);
  }
  if (block->memory == NativeMemory::none)
    throw MemoryError(fmt::format("out of memory on {}: cannot allocate {} bytes while arrays hold {} of {}",
                                  name_, bytes, usage().live, limits_.total));
  counters().allocations.fetch_add(1, std::memory_order_relaxed);
  lock.lock();
  return hand_out(*block.release(), bytes);
}

NativeMemory Pool::acquire(std::size_t bytes) {
  // Systems and drivers promise more than they have, and fail only when it is touched.
  const Usage held = usage();
  if (held.live + held.unused + bytes > limits_.total) return NativeMemory::none;
  return source_->acquire(block_size_for(bytes));
}

void Pool::withdraw(Block& block) {
  classes_[class_of(block.capacity)].remove(block);
  unused_.remove(block);
  usage_.unused -= block.capacity;
}

Buffer Pool::hand_out(Block& block, std::size_t bytes) {
  block.size = bytes;
  block.references.store(1, std::memory_order_relaxed);
  usage_.live += bytes;
  usage_.peak = std::max(usage_.peak, usage_.live);
  return Buffer(&block);
}

void Pool::recycle(Block& block) noexcept {
  if (is_guarded()) {
    const std::unique_ptr<Block> dropped(&block);
    source_->release(block.memory, block.capacity);
    const std::lock_guard lock(lock_);
    usage_.live -= block.size;
    return;
  }
  const std::size_t most_unused = limits_.total / 4;
  {
    const std::lock_guard lock(lock_);
    classes_[class_of(block.capacity)].push(block);
    unused_.push(block);
    usage_.live -= block.size;
    usage_.unused += block.capacity;
    if (usage_.unused <= most_unused) return;
  }
  trim(most_unused);
}

void Pool::trim(std::size_t kept_bytes) noexcept {
  for (;;) {
    std::unique_lock lock(lock_);
    if (usage_.unused <= kept_bytes) return;
    const std::unique_ptr<Block> block(unused_.oldest);
    withdraw(*block);
    lock.unlock();
    source_->release(block->memory, block->capacity);
  }
}

Pool::Usage Pool::usage() const {
  const std::lock_guard lock(lock_);
  return usage_;
}

std::size_t Pool::highest_peak() {
  Registry& registry = Registry::instance();
  const std::lock_guard lock(registry.mutex);
  std::size_t highest = 0;
  for (const Pool* pool : registry.pools)
    if (pool->counts_in_peak_) highest = std::max(highest, pool->usage().peak);
  return highest;
}

void Pool::reset_peaks() {
  Registry& registry = Registry::instance();
  const std::lock_guard lock(registry.mutex);
  for (Pool* pool : registry.pools) {
    const std::lock_guard pool_lock(pool->lock_);
    pool->earlier_peak_ = std::max(pool->earlier_peak_, pool->usage_.peak);
    pool->usage_.peak = pool->usage_.live;
  }
}

}  // namespace skel::runtime

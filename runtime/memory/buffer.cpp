#include "runtime/memory/buffer.hpp"

#include "runtime/memory/pool.hpp"

namespace skel::runtime {

Buffer Buffer::wrap(std::span<const std::byte> memory) {
  return wrap(NativeMemory{reinterpret_cast<std::uintptr_t>(memory.data())}, memory.size());
}

Buffer Buffer::wrap(NativeMemory memory, std::size_t size, std::shared_ptr<void> owner) {
  return size == 0 ? Buffer() : Buffer(new Block{.memory = memory, .size = size, .owner = std::move(owner)});
}

void Buffer::release() noexcept {
  // No other thread can copy the only reference, so the usual case needs no atomic write.
  if (!is_unique() && block_->references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  if (block_->pool)
    block_->pool->recycle(*block_);
  else
    delete block_;
}

}  // namespace skel::runtime

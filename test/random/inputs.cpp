#include "test/random/inputs.hpp"

#include <skel/create.hpp>

#include "runtime/cpu/host_device.hpp"
#include "test/random/random.hpp"

namespace skel::test {

detail::Handle Inputs::make(ScalarType type, const Shape& shape, std::uint64_t seed, Transfer transfer) {
  const std::int64_t skipped = transfer == Transfer::BorrowedAskew ? 1 : 0;
  const runtime::Buffer memory = host_buffer((shape.size() + skipped) * size_of(type));
  const std::span elements = memory.host_bytes().subspan(skipped * size_of(type));
  Random(seed).fill(type, elements);
  if (transfer == Transfer::Copied) return filter_(detail::untyped::array(type, elements, &shape));
  borrowed_.push_back(memory);
  return filter_(detail::untyped::borrow(type, elements, &shape));
}

runtime::Buffer host_buffer(std::size_t bytes) { return runtime::reference_device().allocate(bytes); }

}  // namespace skel::test

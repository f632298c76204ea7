#include "compiler/schedule/team.hpp"

#include <algorithm>

namespace skel::schedule {
namespace {

/// How many parts a lane reads from shared memory between two barriers.
constexpr int widest_exchange = 8;

int shuffle_reach(const Emitter& emitter) {
  switch (emitter.context().target.backend) {
    case runtime::Backend::Cpu: return emitter.group_size();
    case runtime::Backend::Cuda: return ir::warp_size;
    default: return 0;
  }
}

}  // namespace

Team::Team(Emitter& emitter, int size, bool is_along)
    : emitter_(emitter), size_(size), spacing_(is_along ? 1 : emitter.group_size() / size) {
  const Expr lane = emitter.lane();
  if (size == 1) {
    number_ = lane;
  } else if (size == emitter.group_size()) {
    member_ = lane;
  } else {
    number_ = emitter.bind(emitter.lower(is_along ? lane / size : lane % spacing_));
    member_ = emitter.bind(emitter.lower(is_along ? lane % size : lane / spacing_));
  }
}

std::vector<Tuple> Team::combine(const Monoid& monoid, std::vector<Tuple> parts) const {
  const int span = spacing_ * size_;
  int distance = spacing_;
  for (; distance < std::min(span, shuffle_reach(emitter_)); distance *= 2) {
    for (Tuple& part : parts) {
      Tuple other;
      for (const Value value : part) other.push_back(shuffle_xor(value, distance));
      part = monoid.combine(part, other);
    }
  }
  if (distance == span) return parts;

  std::vector<ir::MemoryId> memories;
  for (const Value value : parts.front())
    memories.push_back(emitter_.lane_slots(value.type(), memories.size()));
  const TupleArray exchange(emitter_, std::move(memories));
  for (int count = 0; distance < span; distance *= count) {
    count = std::min(span / distance, widest_exchange);
    const Expr first = emitter_.bind(emitter_.lower(emitter_.lane()) & ~((count - 1) * distance));
    for (Tuple& part : parts) {
      exchange.set(part, emitter_.lane());
      emitter_.barrier();
      part = exchange.get(first);
      for (int k = 1; k < count; ++k) part = monoid.combine(part, exchange.get(first + k * distance));
      emitter_.barrier();
    }
  }
  return parts;
}

}  // namespace skel::schedule

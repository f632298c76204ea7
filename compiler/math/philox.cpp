#include "compiler/math/functions.hpp"

// Follows Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy as 1, 2, 3" (SC 2011).
namespace skel::math {
namespace {

constexpr int rounds = 10;
constexpr std::uint32_t multipliers[] = {0xD2511F53, 0xCD9E8D57};
constexpr std::uint32_t key_steps[] = {0x9E3779B9, 0xBB67AE85};

struct Words {
  Value low;
  Value high;
};

Value widen(Value word) { return convert(ScalarType::U64, word); }
Words split(Value wide) { return {convert(ScalarType::U32, wide), convert(ScalarType::U32, wide >> 32)}; }

}  // namespace

Value philox(Value counter_low, Value counter_high, Value key) {
  Words first = split(counter_low);
  Words second = split(counter_high);
  Words keys = split(key);
  for (int round = 0; round < rounds; ++round) {
    const Words from_first = split(widen(first.low) * multipliers[0]);
    const Words from_second = split(widen(second.low) * multipliers[1]);
    first = {from_second.high ^ first.high ^ keys.low, from_second.low};
    second = {from_first.high ^ second.high ^ keys.high, from_first.low};
    keys = {keys.low + key_steps[0], keys.high + key_steps[1]};
  }
  return widen(first.low) | widen(first.high) << 32;
}

}  // namespace skel::math

#include "compiler/math/functions.hpp"

// Follows Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy as 1, 2, 3" (SC 2011).
//
// Each 32-bit word is the low half of a 64-bit value, whose high half means nothing. That is the form in
// which vector units multiply words, so the rounds need no shuffles.
namespace skel::math {
namespace {

constexpr int rounds = 10;
constexpr std::uint32_t multipliers[] = {0xD2511F53, 0xCD9E8D57};
constexpr std::uint32_t key_steps[] = {0x9E3779B9, 0xBB67AE85};

struct Words {
  Value first;
  Value second;
};

Words split(Value pair) { return {pair, pair >> 32}; }
Value cleaned(Value word) { return word & 0xFFFFFFFF; }

}  // namespace

Value philox(Value counter_low, Value counter_high, Value key) {
  Words low = split(counter_low);
  Words high = split(counter_high);
  Words keys = split(key);
  for (int round = 0; round < rounds; ++round) {
    const Words from_low = split(cleaned(low.first) * multipliers[0]);
    const Words from_high = split(cleaned(high.first) * multipliers[1]);
    low = {from_high.second ^ (low.second ^ keys.first), from_high.first};
    high = {from_low.second ^ (high.second ^ keys.second), from_low.first};
    keys = {keys.first + key_steps[0], keys.second + key_steps[1]};
  }
  return cleaned(low.first) | low.second << 32;
}

}  // namespace skel::math

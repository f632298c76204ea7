#include "compiler/math/functions.hpp"

// Follows Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy as 1, 2, 3" (SC 2011).
namespace skel::math {
namespace {

constexpr int rounds = 10;
constexpr std::uint32_t multipliers[] = {0xD2511F53, 0xCD9E8D57};
constexpr std::uint32_t key_steps[] = {0x9E3779B9, 0xBB67AE85};

struct Words {
  Value first;
  Value second;
};

Words split(Value pair, ScalarType word) { return {convert(word, pair), convert(word, pair >> 32)}; }
Value cleaned(Value word) { return convert(ScalarType::U64, word) & 0xFFFFFFFF; }

Words multiply(Value word, std::uint32_t factor) {
  if (word.type() == ScalarType::U64) return split(cleaned(word) * factor, word.type());
  return {word * factor, binary(ir::Opcode::MulHigh, word, word.like(factor))};
}

}  // namespace

Value philox(Value counter_low, Value counter_high, Value key, bool is_gpu) {
  // On the CPU each 32-bit word is the low half of a 64-bit value, whose high half means nothing. That is the
  // form in which vector units multiply words, so the rounds need no shuffles.
  const ScalarType word = is_gpu ? ScalarType::U32 : ScalarType::U64;
  Words low = split(counter_low, word);
  Words high = split(counter_high, word);
  Words keys = split(key, word);
  for (int round = 0; round < rounds; ++round) {
    const Words from_low = multiply(low.first, multipliers[0]);
    const Words from_high = multiply(high.first, multipliers[1]);
    low = {from_high.second ^ (low.second ^ keys.first), from_high.first};
    high = {from_low.second ^ (high.second ^ keys.second), from_low.first};
    keys = {keys.first + key_steps[0], keys.second + key_steps[1]};
  }
  return cleaned(low.first) | convert(ScalarType::U64, low.second) << 32;
}

}  // namespace skel::math

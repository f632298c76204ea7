#include "compiler/schedule/mailboxes.hpp"

#include "compiler/schedule/scratch.hpp"

namespace skel::schedule {
namespace {

using enum ScalarType;

constexpr std::uint64_t arrival_mark = std::uint64_t{1} << 32;

int words_for(ScalarType type) { return (size_of(type) + 3) / 4; }

int words_for(const Tuple& tuple) {
  int words = 0;
  for (const Value value : tuple) words += words_for(value.type());
  return words;
}

}  // namespace

ZeroedWords::ZeroedWords(Emitter& emitter, Schedule& schedule, Expr count)
    : memory(emitter.buffer(ScratchId{}, ir::Space::Exchange, U64)) {
  if (schedule.cleared.empty()) schedule.cleared.push_back(add_scratch(schedule, 0));
  Expr& bytes = schedule.scratch_bytes.front();
  first = bytes / size_of(U64);
  bytes += count * size_of(U64);
}

Mailboxes::Mailboxes(Emitter& emitter, Schedule& schedule, const Tuple& example, Expr count)
    : emitter_(emitter), words_each_(words_for(example)), words_(emitter, schedule, count * words_each_) {
  for (const Value value : example) types_.push_back(value.type());
}

void Mailboxes::post(Expr place, const Tuple& tuple) const {
  Expr index = words_.first + place * words_each_;
  const auto write = [&](Value value) {
    const Value bits =
        convert(U64, value.type() == Bool ? value : bit_cast(unsigned_like(value.type()), value));
    for (int half = 0; half < words_for(value.type()); ++half, index += 1)
      emitter_.write(words_.memory, index, convert(U64, convert(U32, bits >> 32 * half)) | arrival_mark);
  };
  for (const Value value : tuple) {
    write(is_complex(value.type()) ? real_part(value) : value);
    if (is_complex(value.type())) write(imag_part(value));
  }
}

Mailboxes::Letter Mailboxes::peek(Expr place) const {
  Letter letter{emitter_.constant(Bool, true)};
  Expr index = words_.first + place * words_each_;
  const auto read = [&](ScalarType type) {
    Value bits = emitter_.constant(U64, 0);
    for (int half = 0; half < words_for(type); ++half, index += 1) {
      const Value word = emitter_.read(words_.memory, index);
      letter.has_arrived = letter.has_arrived & (word >= arrival_mark);
      bits = bits | convert(U64, convert(U32, word)) << 32 * half;
    }
    return from_word(type, bits);
  };
  for (const ScalarType type : types_) {
    const Value first = read(part_type(type));
    letter.contents.push_back(is_complex(type) ? make_complex(first, read(first.type())) : first);
  }
  return letter;
}

}  // namespace skel::schedule

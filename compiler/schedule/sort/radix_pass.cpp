#include "compiler/schedule/sort/radix_pass.hpp"

#include <array>

namespace skel::schedule {

using ir::Space;

std::vector<RadixPass> RadixPass::plan(Schedule& schedule, const Sorting& sorting, int digit_bits) {
  const Context& context = sorting.context();
  const int count = (ordinal_bits(sorting.key_type()) + digit_bits - 1) / digit_bits;
  const ScalarType position_type =
      context.facts.holds(less(sorting.length(), std::int64_t{1} << 30)) ? ScalarType::I32 : ScalarType::I64;

  // Two buffers for each, by whether an odd number of passes remain. The result spares one of the larger.
  std::array<std::optional<BufferName>, 2> keys;
  std::array<std::optional<BufferName>, 2> origins;
  const bool has_wider_origins =
      sorting.gives_positions() && size_of(position_type) > size_of(sorting.key_type());
  (has_wider_origins ? origins : keys)[0] = sorting.result();
  const auto before = [&](int pass, auto& buffers, ScalarType type) {
    std::optional<BufferName>& buffer = buffers[(count - pass) % 2];
    if (!buffer) buffer = add_scratch(schedule, sorting.rows() * sorting.length() * size_of(type));
    return buffer;
  };

  std::vector<RadixPass> passes(count);
  for (int number = 0; RadixPass & pass : passes) {
    pass.sorting_ = &sorting;
    pass.position_type_ = position_type;
    pass.digit_bits_ = digit_bits;
    // Unsimplified, this is an argument and not a constant.
    const int shift = number * digit_bits;
    pass.shift_ = context.algebra.atom(symbolic::AtomKind::Max, shift, 0, shift);
    if (number == 0) pass.from_.keys = sorting.dense_keys();
    pass.computes_keys_ = number == 0 && !pass.from_.keys;
    if (!pass.from_.keys) pass.from_.keys = before(number, keys, sorting.key_type());
    if (sorting.gives_positions() && count > 1) pass.from_.origins = before(number, origins, position_type);
    if (number > 0) passes[number - 1].to_ = pass.from_;
    ++number;
  }
  if (!sorting.gives_positions() && sorting.has_dense_result()) passes.back().to_.keys = sorting.result();
  return passes;
}

Value RadixPass::digit(Emitter& emitter, Value key) const {
  const Value number = ordinal(key);
  return convert(ScalarType::I32, number >> emitter.scalar(number.type(), shift_)) & ((1 << digit_bits_) - 1);
}

Value RadixPass::take_key(Emitter& emitter, Expr row, Expr position) const {
  return computes_keys_ ? sorting_->key(emitter, row, position) : read_key(emitter, row, position);
}

void RadixPass::keep_key(Emitter& emitter, Expr row, Expr position, Value key) const {
  if (computes_keys_)
    emitter.write(emitter.buffer(*from_.keys, Space::Output, key.type()), index(row, position), key);
}

Value RadixPass::read_key(Emitter& emitter, Expr row, Expr position) const {
  return emitter.read(emitter.buffer(*from_.keys, Space::Input, sorting_->key_type()), index(row, position));
}

std::optional<Value> RadixPass::read_origin(Emitter& emitter, Expr row, Expr position) const {
  if (!sorting_->gives_positions()) return std::nullopt;
  const auto own = [&] { return convert(position_type_, emitter.lower(position)); };
  if (!from_.origins) return own();
  return emitter.choose(equal(emitter.lower(shift_), 0), position_type_, own, [&] {
    return emitter.read(emitter.buffer(*from_.origins, Space::Input, position_type_), index(row, position));
  });
}

void RadixPass::write(Emitter& emitter, Expr row, Expr position, const Item& item) const {
  const auto write_to = [&](BufferName buffer, Value value) {
    emitter.write(emitter.buffer(buffer, Space::Output, value.type()), index(row, position), value);
  };
  if (to_.keys) write_to(*to_.keys, item.key);
  if (to_.origins && item.origin) write_to(*to_.origins, *item.origin);
  if (stores_result()) sorting_->store(emitter, row, position, item.origin.value_or(item.key));
}

void RadixPass::prefetch(Emitter& emitter, Expr row, Expr position) const {
  const auto fetch = [&](BufferName buffer, ScalarType type) {
    emitter.emit({.opcode = ir::Opcode::Prefetch,
                  .type = type,
                  .memory = emitter.buffer(buffer, Space::Output, type),
                  .operands = {emitter.lower(index(row, position)).id()}});
  };
  if (to_.keys) fetch(*to_.keys, sorting_->key_type());
  if (to_.origins) fetch(*to_.origins, position_type_);
}

SharedItems::SharedItems(Emitter& emitter, int length, ScalarType key_type,
                         std::optional<ScalarType> origin_type)
    : emitter_(emitter), keys_(emitter.shared(key_type, length)) {
  if (origin_type) origins_ = emitter.shared(*origin_type, length);
}

SharedItems::SharedItems(Emitter& emitter, int length, const RadixPass& pass)
    : SharedItems(emitter, length, pass.sorting().key_type(),
                  pass.sorting().gives_positions() ? std::optional(pass.position_type()) : std::nullopt) {}

int SharedItems::item_bytes(const RadixPass& pass) {
  const Sorting& sorting = pass.sorting();
  return size_of(sorting.key_type()) + (sorting.gives_positions() ? size_of(pass.position_type()) : 0);
}

Item SharedItems::read(Expr slot) const {
  Item item{emitter_.read(keys_, slot)};
  if (origins_) item.origin = emitter_.read(*origins_, slot);
  return item;
}

void SharedItems::write(Expr slot, const Item& item) const {
  emitter_.write(keys_, slot, item.key);
  if (origins_ && item.origin) emitter_.write(*origins_, slot, *item.origin);
}

}  // namespace skel::schedule

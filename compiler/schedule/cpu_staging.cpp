#include "compiler/schedule/cpu_staging.hpp"

#include <algorithm>

namespace skel::schedule {
namespace {

using fusion::TermKind;

constexpr std::size_t most_turned_terms = 4;
constexpr int dearest_on_short_walks = 4;
constexpr int strip_bytes = 4 << 10;

}  // namespace

std::vector<TermId> find_turned_terms(const Kernel& kernel, bool is_walk_short) {
  const int walk = static_cast<int>(kernel.axes.size()) - 1;
  const std::vector<TermId> body = body_terms(kernel, fusion::Reach::Always);
  std::vector<bool> runs_along_walk(kernel.terms.size());
  for (const TermId id : regular_loads(kernel))
    runs_along_walk[index_of(id)] = runs_along(kernel[id].index, walk, walk - 1);
  for (const TermId id : body) {
    const fusion::Term& term = kernel[id];
    if (term.kind != TermKind::Apply || (is_walk_short && cost_of(term) > dearest_on_short_walks)) continue;
    const auto is_turned = [&](TermId operand) -> bool { return runs_along_walk[index_of(operand)]; };
    const auto suits = [&](TermId operand) {
      return kernel[operand].kind == TermKind::Scalar ||
             (is_turned(operand) && size_of(term.type) <= size_of(kernel[operand].type));
    };
    runs_along_walk[index_of(id)] =
        std::ranges::all_of(term.operands, suits) && std::ranges::any_of(term.operands, is_turned);
  }

  // A term is left to its readers if they are all turned.
  std::vector<bool> is_wanted(kernel.terms.size());
  const auto want = [&](std::span<const TermId> ids) {
    for (const TermId id : ids) is_wanted[index_of(id)] = true;
  };
  for (const fusion::Store& store : kernel.stores) want({&store.value, 1});
  for (const fusion::Reduction& reduction : kernel.reductions) want(reduction.values);
  for (const TermId id : body) {
    if (runs_along_walk[index_of(id)]) continue;
    want(kernel[id].operands);
    want(data_of(kernel[id]));
  }
  std::vector<TermId> turned;
  for (const TermId id : body)
    if (runs_along_walk[index_of(id)] && is_wanted[index_of(id)] && turned.size() < most_turned_terms)
      turned.push_back(id);
  return turned;
}

TurnedBlock::TurnedBlock(Emitter& emitter, const Kernel& kernel, ScalarType type, int width, int depth,
                         std::optional<Expr> index)
    : emitter_(&emitter), kernel_(&kernel) {
  const int walk = static_cast<int>(kernel.axes.size()) - 1;
  const int lanes = emitter.group_size();
  const int line = cache_line / size_of(type);
  const Expr length = kernel.axes[walk].extent;
  const std::optional<Expr> pitch = index ? stride(*index, walk - 1) : std::nullopt;
  is_dense_ = pitch && stride(*index, walk) == Expr(1) &&
              emitter.context().facts.holds(equal(*pitch, length) * less(length, depth + 1));
  const bool is_one_piece = is_dense_ && length.is_constant() && length.hint() <= longest_short_step;
  piece_ = is_one_piece ? std::max(static_cast<int>(length.hint()), 1) : turned_width(emitter, type);
  // Rows are padded, so that they do not compete for one set of the cache, and a last piece may overhang.
  strip_walks_ = std::clamp(strip_bytes / size_of(type) / depth, lanes, width);
  strip_pitch_ = is_dense_ ? length : depth + line;
  strip_ = emitter.shared(type, strip_walks_ * (is_dense_ ? depth : depth + line) + line);
  pitch_ = width + line;
  values_ = emitter.shared(type, (depth + piece_) * pitch_);
}

Value TurnedBlock::get(const Block& block, Expr position, Expr step) const {
  return emitter_->read(values_, (step - block.top) * pitch_ + position - block.left);
}

void TurnedBlock::set(const Block& block, Expr position, Expr step, Value value) const {
  emitter_->write(values_, (step - block.top) * pitch_ + position - block.left, value);
}

void TurnedBlock::for_each_strip(const Block& block, const std::function<void(Expr, Expr)>& body) const {
  emitter_->count(block.left, block.right, strip_walks_,
                  [&](Expr left) { body(left, emitter_->lesser(left + strip_walks_, block.right)); });
}

void TurnedBlock::turn_walks(ir::Opcode opcode, const Rows& walks, const Block& block, Expr left,
                             Expr right) const {
  Emitter& emitter = *emitter_;
  const Expr pieces = emitter.bind(emitter.lower(ceil_div(block.bottom - block.top, piece_)));
  emitter.barrier();
  emitter.count(left, right, emitter.group_size(), [&](Expr position) {
    const Expr first = emitter.bind(emitter.lower(walks.first + (position - left) * walks.pitch));
    emitter.count(0, pieces, 1, [&](Expr count) {
      // Backward when storing, so that a piece which overhangs a dense walk spoils only what is still to
      // come.
      const Expr step = (opcode == ir::Opcode::Interleave ? pieces - 1 - count : count) * piece_;
      const Rows along{walks.memory, first + step, walks.pitch};
      const Rows across{values_, step * pitch_ + position - block.left, pitch_};
      if (opcode == ir::Opcode::Interleave)
        turn(emitter, opcode, piece_, across, along);
      else
        turn(emitter, opcode, piece_, along, across);
    });
  });
  emitter.barrier();
}

void TurnedBlock::load_densely(const fusion::Term& load, const Block& block, Expr left, Expr right) const {
  Emitter& emitter = *emitter_;
  const ir::MemoryId input = emitter.input(load.array);
  const Expr start = emitter.bind(emitter.lower(block.index(load.index, left, 0)));
  const auto turn_from = [&](ir::MemoryId memory, Expr first) {
    turn_walks(ir::Opcode::Deinterleave, {memory, first, strip_pitch_}, block, left, right);
  };
  // Whole vectors and pieces overhang, so the array's end is copied first.
  const Expr reach = start + strip_walks_ * strip_pitch_ + piece_;
  const Value has_room = is_complex(load.type)
                             ? emitter.constant(ScalarType::Bool, false)
                             : emitter.below(reach, emitter.context().program[load.array].size());
  emitter.branch(
      has_room, [&] { turn_from(input, start); },
      [&] {
        for_each_lane(emitter, 0, (right - left) * strip_pitch_, [&](Expr element) {
          emitter.write(strip_, element, emitter.read(input, start + element));
        });
        turn_from(strip_, 0);
      });
}

void TurnedBlock::compute(const Block& block, TermId term) const {
  Emitter& emitter = *emitter_;
  const int walk = static_cast<int>(kernel_->axes.size()) - 1;
  for_each_strip(block, [&](Expr left, Expr right) {
    if (is_dense_) return load_densely((*kernel_)[term], block, left, right);
    const Sweep sweep(emitter, *kernel_, walk, walk + 1);
    emitter.count(left, right, 1, [&](Expr position) {
      sweep.cover_row(join(block.outer, {position}), block.top, block.bottom, [&](const Sweep::Step& step) {
        emitter.write(strip_, (position - left) * strip_pitch_ + step.position - block.top,
                      Point(emitter, step.kernel, step.coordinates).value(term));
      });
    });
    turn_walks(ir::Opcode::Deinterleave, {strip_, 0, strip_pitch_}, block, left, right);
  });
}

void TurnedBlock::store(const Block& block, const Block& next, const fusion::Store& store,
                        const Stores& stores) const {
  Emitter& emitter = *emitter_;
  for_each_strip(block, [&](Expr left, Expr right) {
    turn_walks(ir::Opcode::Interleave, {strip_, 0, strip_pitch_}, block, left, right);
    if (is_dense_) {
      const Expr start = emitter.bind(emitter.lower(block.index(store.index, left, 0)));
      const Expr count = emitter.bind(emitter.lower((right - left) * strip_pitch_));
      stores.expect_boundary(store.array, start + 2 * count);
      return stores.copy(strip_, 0, store.array, start, count);
    }
    emitter.count(left, right, 1, [&](Expr position) {
      for (const Expr step : {next.top, next.bottom})
        stores.expect_boundary(store.array, next.index(store.index, position - block.left + next.left, step));
      stores.copy(strip_, (position - left) * strip_pitch_, store.array,
                  block.index(store.index, position, block.top), block.bottom - block.top);
    });
  });
}

}  // namespace skel::schedule

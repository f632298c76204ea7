#include "compiler/schedule/cpu_access.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

namespace skel::schedule {
namespace {

/// More would spend their time on instructions, and push each other out of the cache.
constexpr std::size_t most_streams = 8;

Expr without_borders(Expr index) {
  return symbolic::Substitution([](const symbolic::Atom& atom, Expr a, Expr /*b*/) {
    return atom.is_border() ? std::optional(a) : std::nullopt;
  })(index);
}

}  // namespace

std::optional<int> short_step(Expr index, int axis) {
  const std::optional<Expr> step = stride(without_borders(index), axis);
  if (!step || !step->is_constant() || step->hint() < -longest_short_step ||
      step->hint() > longest_short_step)
    return std::nullopt;
  return static_cast<int>(step->hint());
}

bool runs_along(Expr index, int axis, int other) {
  return short_step(index, axis).value_or(0) != 0 && !short_step(index, other);
}

std::vector<TermId> regular_loads(const Kernel& kernel) {
  std::vector<TermId> loads = body_terms(kernel, fusion::Reach::Always);
  std::erase_if(loads, [&](TermId id) {
    return kernel[id].kind != fusion::TermKind::Load || kernel[id].index.is_indirect();
  });
  return loads;
}

bool has_load_along(const Kernel& kernel, int axis, int other) {
  return std::ranges::any_of(regular_loads(kernel),
                             [&](TermId id) { return runs_along(kernel[id].index, axis, other); });
}

int widest_element(const Kernel& kernel) {
  int bytes = 1;
  for (const fusion::Term& term : kernel.terms)
    if (term.kind == fusion::TermKind::Load) bytes = std::max(bytes, size_of(term.type));
  for (const fusion::Store& store : kernel.stores) bytes = std::max(bytes, size_of(kernel[store.value].type));
  return bytes;
}

Kernel with_last_axes(Kernel kernel, int before_last, int last, symbolic::Algebra& algebra) {
  std::vector<fusion::Axis> axes;
  std::vector<Expr> renamed(kernel.axes.size());
  const auto append_axis = [&](int axis) {
    renamed[axis] = algebra.variable(std::ssize(axes));
    axes.push_back(kernel.axes[axis]);
  };
  for (int axis = 0; axis < std::ssize(renamed); ++axis)
    if (axis != before_last && axis != last) append_axis(axis);
  append_axis(before_last);
  append_axis(last);
  kernel.axes = std::move(axes);
  transform_expressions(kernel, symbolic::Substitution::of_variables(std::move(renamed)));
  return kernel;
}

void for_each_lane(Emitter& emitter, Expr begin, Expr end, const std::function<void(Expr)>& body) {
  const int lanes = emitter.group_size();
  const Expr rest = emitter.bind(emitter.lower(begin) + (emitter.lower(end - begin) & -lanes));
  emitter.count(begin, rest, lanes, [&](Expr first) { body(first + emitter.lane()); });
  emitter.when(emitter.below(rest, end), [&] {
    emitter.when(emitter.below(rest + emitter.lane(), end), [&] { body(rest + emitter.lane()); });
  });
}

void turn(Emitter& emitter, ir::Opcode opcode, int width, const Rows& from, const Rows& to) {
  ir::Instruction copy{.opcode = opcode,
                       .type = emitter.function()[from.memory].type,
                       .width = static_cast<std::uint8_t>(width),
                       .memory = from.memory,
                       .immediate = index_of(to.memory)};
  for (const Expr operand : {from.first, from.pitch, to.first, to.pitch})
    copy.operands.push_back(emitter.lower(operand).id());
  emitter.emit(std::move(copy));
}

int turned_width(const Emitter& emitter, ScalarType type) {
  // No element then leaves its section of a register.
  constexpr int section_bytes = 16;
  return std::clamp(section_bytes / size_of(part_type(type)), 1, emitter.group_size());
}

void prefetch(Emitter& emitter, ir::MemoryId memory, Expr index, int count) {
  const auto [base, offset] = emitter.address(index);
  const ScalarType type = emitter.function()[memory].type;
  const int line = cache_line / size_of(type);
  // The last element may lie in one line more.
  for (int element = 0; element < count + line - 1; element += line) {
    emitter.emit({.opcode = ir::Opcode::Prefetch,
                  .type = type,
                  .hint = ir::Hint::Distant,
                  .memory = memory,
                  .immediate = to_bits(offset + std::min(element, count - 1)),
                  .operands = {base.id()}});
  }
}

void prefetch_loads(Emitter& emitter, const Kernel& kernel, std::span<const TermId> loads, int axis,
                    const Coordinates& first) {
  auto at = symbolic::Substitution::of_variables(first);
  for (const TermId id : loads) {
    const int reach = short_step(kernel[id].index, axis).value_or(0) * (emitter.group_size() - 1);
    prefetch(emitter, emitter.input(kernel[id].array),
             at(without_borders(kernel[id].index)) + std::min(reach, 0), std::abs(reach) + 1);
  }
}

std::vector<TermId> streams_along(const Kernel& kernel, std::span<const TermId> loads, int axis) {
  std::map<NodeId, TermId> by_array;
  const auto lead = [&](TermId id) { return without_borders(kernel[id].index).hint(); };
  for (const TermId id : loads) {
    if (short_step(kernel[id].index, axis).value_or(0) == 0) continue;
    TermId& foremost = by_array.try_emplace(kernel[id].array, id).first->second;
    if (lead(id) > lead(foremost)) foremost = id;
  }
  std::vector<TermId> streams;
  for (const auto& [array, id] : by_array)
    if (streams.size() < most_streams) streams.push_back(id);
  return streams;
}

}  // namespace skel::schedule

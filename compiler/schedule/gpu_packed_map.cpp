#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/interior.hpp"
#include "compiler/schedule/strategies.hpp"

// A GPU cannot load bytes one at a time as fast as its memory gives them. Where small elements are not
// aligned for vectors, as a stencil's neighbours never are, a lane loads the words around its run and shifts
// them.
namespace skel::schedule {
namespace {

using enum ScalarType;

constexpr int word_bytes = 4;
constexpr int run_bytes = 8;
/// A warp is slow if any of its runs passes the end of a row.
constexpr int shortest_row = 256;

std::vector<TermId> consecutive_loads(const Kernel& kernel, int axis) {
  std::vector<TermId> loads = body_terms(kernel, fusion::Reach::Always);
  std::erase_if(loads, [&](TermId id) {
    return kernel[id].kind != fusion::TermKind::Load || kernel[id].index.is_indirect() ||
           stride(kernel[id].index, axis) != Expr(1);
  });
  return loads;
}

/// Reads `count` elements from `index` on, and up to a word beyond either end.
std::vector<Value> load_run(Emitter& emitter, const fusion::Term& load, Expr index, int count) {
  const int bits = 8 * size_of(load.type);
  const int per_word = word_bytes / size_of(load.type);
  const ScalarType element = unsigned_like(load.type);
  const bool is_number = load.type != Bool;
  const Value first = emitter.lower(index);
  const auto word_at = [&](int offset) {
    Value word = emitter.constant(U32, 0);
    for (int k = 0; const Value part :
                    emitter.load_vector(emitter.input(load.array), first & -per_word, offset, per_word))
      word = word | convert(U32, is_number ? bit_cast(element, part) : part) << bits * k++;
    return convert(U64, word);
  };
  const Value skew = convert(U64, (first & (per_word - 1)) * bits);
  std::vector<Value> run;
  for (int offset = 0; offset < count; offset += per_word) {
    const Value word = convert(U32, (word_at(offset) | word_at(offset + per_word) << 32) >> skew);
    for (int k = 0; k < per_word; ++k) {
      const Value part = convert(element, word >> bits * k);
      run.push_back(is_number ? bit_cast(load.type, part) : not_equal(part, 0));
    }
  }
  return run;
}

}  // namespace

std::optional<Schedule> gpu_packed_map(const Kernel& kernel, const Context& context) {
  const int axis = static_cast<int>(kernel.axes.size()) - 1;
  if (axis < 0) return std::nullopt;
  const Interior interior = find_interior(kernel, axis);
  const std::vector<TermId> loads = consecutive_loads(interior.kernel, axis);
  int widest = 1;
  for (const TermId id : loads) widest = std::max(widest, size_of(kernel[id].type));
  for (const fusion::Store& store : kernel.stores)
    widest = std::max(widest, size_of(kernel[store.value].type));
  if (loads.empty() || widest >= word_bytes) return std::nullopt;
  const int width = run_bytes / widest;
  const std::vector<Expr> extents = kernel.extents();
  if (bundle_count(kernel, width, 2 * width) < 2 ||
      !context.facts.prefers(less(shortest_row - 1, extents.back())))
    return std::nullopt;
  if (interior.bounds.empty() && flat_bundle_width(kernel, context.facts) > 1) return std::nullopt;

  const Expr size = product(extents);
  Emitter emitter(context, gpu_group_size(context.target));
  const Expr first =
      emitter.bind(emitter.lower((emitter.group() * emitter.group_size() + emitter.lane()) * width));
  Coordinates start = unflatten(first, extents);
  for (Expr& coordinate : start) coordinate = emitter.bind(emitter.lower(coordinate));
  std::vector<Point> points;
  for (Coordinates here = start; std::ssize(points) < width; here[axis] += 1)
    points.emplace_back(emitter, interior.kernel, here);

  Value is_plain = emitter.below(first, size) & emitter.below(start[axis] + width - 1, extents.back());
  for (const auto& [position, limit] : interior.bounds)
    for (Point* point : {&points.front(), &points.back()})
      is_plain = is_plain & emitter.within(point->at(position), limit);
  for (const TermId id : loads) {
    const Expr last_start = context.program[kernel[id].array].size() - width - word_bytes;
    is_plain = is_plain & emitter.below(points.front().at(interior.kernel[id].index), last_start + 1);
  }

  const auto take_words = [&] {
    for (const TermId id : loads) {
      const fusion::Term& load = interior.kernel[id];
      const std::vector<Value> run = load_run(emitter, load, points.front().at(load.index), width);
      for (int i = 0; i < width; ++i) points[i].provide(id, run[i]);
    }
    for (Point& point : points) point.compute(kernel.stores);
    for (const fusion::Store& store : kernel.stores) {
      std::vector<Value> values(width);
      std::ranges::transform(points, values.begin(), [&](Point& point) { return point.value(store.value); });
      // A map stores in the order of its flat range, so this is aligned.
      emitter.store_vector(emitter.output(store.array), emitter.lower(points.front().at(store.index)), 0,
                           values);
    }
  };
  const auto take_elements = [&] {
    std::vector<Point> each;
    for (int i = 0; i < width; ++i)
      each.emplace_back(emitter, kernel, unflatten(emitter.lesser(first + i, size - 1), extents))
          .compute(kernel.stores);
    for (int i = 0; i < width; ++i)
      emitter.when(emitter.below(first + i, size), [&] { each[i].store(kernel.stores); });
  };
  emitter.branch(is_plain, take_words, take_elements);
  return Schedule{fmt::format("{} elements a lane, shifted out of whole words", width),
                  {emitter.launch(ceil_div(size, emitter.group_size() * width))}};
}

}  // namespace skel::schedule

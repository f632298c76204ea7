#include <fmt/core.h>

#include <algorithm>
#include <map>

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
/// Each row has up to two runs that are partly idle.
constexpr int shortest_row = 64;

std::vector<TermId> consecutive_loads(const Kernel& kernel, int axis) {
  std::vector<TermId> loads = body_terms(kernel, fusion::Reach::Always);
  std::erase_if(loads, [&](TermId id) {
    return kernel[id].kind != fusion::TermKind::Load || kernel[id].index.is_indirect() ||
           stride(kernel[id].index, axis) != Expr(1);
  });
  return loads;
}

/// Whether the points beyond a row's ends can be computed, once `loads` are known to be within their arrays.
/// A gather's positions are in range whatever it is given.
bool may_overhang(const Kernel& kernel, int axis, std::span<const TermId> loads) {
  return std::ranges::all_of(body_terms(kernel, fusion::Reach::Ever), [&](TermId id) {
    const fusion::Term& term = kernel[id];
    if (term.kind != fusion::TermKind::Load) return is_total(term);
    return std::ranges::binary_search(loads, id) || stride(term.index, axis) == Expr(0);
  });
}

/// Loads whose runs overlap, as those of a stencil's neighbours in a row do. They share their words.
struct Stretch {
  /// The load that starts it.
  const fusion::Term* first;
  /// Each load, and how far in it starts.
  std::vector<std::pair<TermId, int>> loads;

  int length(int width) const { return loads.back().second + width; }
};

std::vector<Stretch> find_stretches(const Kernel& kernel, std::span<const TermId> loads, int width) {
  std::map<std::pair<NodeId, Expr>, std::multimap<std::int64_t, TermId>> lines;
  for (const TermId id : loads)
    lines[{kernel[id].array, {kernel[id].index.sum(), 0}}].emplace(kernel[id].index.constant_term(), id);
  std::vector<Stretch> stretches;
  for (const auto& [key, line] : lines) {
    for (std::optional<std::int64_t> start; const auto& [offset, id] : line) {
      if (!start || offset - *start > stretches.back().length(width)) {
        start = offset;
        stretches.push_back({&kernel[id]});
      }
      stretches.back().loads.emplace_back(id, static_cast<int>(offset - *start));
    }
  }
  return stretches;
}

/// Reads `count` elements from `index` on, and up to two words beyond either end.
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

  // A row's runs are those of the flat range that meet it. A map stores in that order, so they are aligned.
  const Expr length = extents.back();
  const std::vector outer(extents.begin(), extents.end() - 1);
  const Expr runs = ceil_div(length + width - 1, width);
  Emitter emitter(context, gpu_group_size(context.target));
  const Expr run = emitter.bind(emitter.lower(emitter.group() * emitter.group_size() + emitter.lane()));
  const Expr row = outer.empty() ? 0 : emitter.bind(emitter.lower(run / runs));
  const Expr first =
      emitter.bind(emitter.lower((run - row * runs) * width) - (emitter.lower(row * length) & (width - 1)));
  Coordinates kept = unflatten(row, outer);
  for (Expr& coordinate : kept) coordinate = emitter.bind(emitter.lower(coordinate));
  std::vector<Point> points;
  while (std::ssize(points) < width)
    points.emplace_back(emitter, interior.kernel, join(kept, {first + std::ssize(points)}));

  const Value is_whole = emitter.within(first, max(length - width + 1, 0));
  Value is_plain = may_overhang(interior.kernel, axis, loads) ? emitter.constant(Bool, true) : is_whole;
  for (const auto& [position, limit] : interior.bounds)
    for (Point* point : {&points.front(), &points.back()})
      is_plain = is_plain & emitter.within(point->at(position), limit);
  const std::vector<Stretch> stretches = find_stretches(interior.kernel, loads, width);
  for (const Stretch& stretch : stretches) {
    const Expr starts = context.program[stretch.first->array].size() - stretch.length(width) - 2 * word_bytes;
    is_plain = is_plain & emitter.within(points.front().at(stretch.first->index), max(starts, 0));
  }

  const auto store_each = [&](std::span<Point> computed) {
    for (int i = 0; i < width; ++i)
      emitter.when(emitter.within(first + i, length), [&] { computed[i].store(kernel.stores); });
  };
  const auto store_vectors = [&] {
    for (const fusion::Store& store : kernel.stores) {
      std::vector<Value> values(width);
      std::ranges::transform(points, values.begin(), [&](Point& point) { return point.value(store.value); });
      emitter.store_vector(emitter.output(store.array), emitter.lower(points.front().at(store.index)), 0,
                           values);
    }
  };
  const auto take_words = [&] {
    for (const Stretch& stretch : stretches) {
      const std::vector<Value> values =
          load_run(emitter, *stretch.first, points.front().at(stretch.first->index), stretch.length(width));
      for (const auto& [id, distance] : stretch.loads)
        for (int i = 0; i < width; ++i) points[i].provide(id, values[distance + i]);
    }
    for (Point& point : points) point.compute(kernel.stores);
    emitter.branch(is_whole, store_vectors, [&] { store_each(points); });
  };
  const auto take_elements = [&] {
    std::vector<Point> each;
    for (int i = 0; i < width; ++i) {
      const Expr nearest =
          emitter.bind(max(emitter.lower(emitter.lesser(first + i, length - 1)), emitter.lower(0)));
      each.emplace_back(emitter, kernel, join(kept, {nearest})).compute(kernel.stores);
    }
    store_each(each);
  };
  emitter.when(emitter.below(row, product(outer)) & emitter.below(first, length),
               [&] { emitter.branch(is_plain, take_words, take_elements); });
  return Schedule{fmt::format("{} elements a lane, shifted out of whole words", width),
                  {emitter.launch(ceil_div(product(outer) * runs, emitter.group_size()))}};
}

}  // namespace skel::schedule

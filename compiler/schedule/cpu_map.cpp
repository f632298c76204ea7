#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/schedule/cpu_stores.hpp"
#include "compiler/schedule/strategies.hpp"

namespace skel::schedule {
namespace {

/// A group is worth some microseconds, so that a small kernel is one group and wakes no thread.
constexpr int work_per_group = 1 << 18;
/// The side of the squares that are transposed in registers.
constexpr int square = 8;
constexpr int staging_bytes = 64 << 10;

/// A rectangle of a transposed load, copied so that its rows lie along the kernel's innermost axis.
class StagedLoad {
 public:
  StagedLoad(Emitter& emitter, const Kernel& kernel, TermId load, int rows, int columns)
      : emitter_(emitter),
        kernel_(kernel),
        load_(load),
        pitch_(columns + cache_line / size_of(kernel[load].type)),
        memory_(emitter.shared(kernel[load].type, rows * pitch_)) {}

  /// Copies the square whose first element is at `corner`, and lands at (`row`, `column`).
  void copy_square(const Coordinates& corner, Expr row, Expr column) const {
    const fusion::Term& term = kernel_[load_];
    const Expr source_pitch = *stride(term.index, std::ssize(corner) - 1);
    const Expr source = symbolic::Substitution::of_variables(corner)(term.index);
    ir::Instruction copy{.opcode = ir::Opcode::Transpose,
                         .type = term.type,
                         .width = square,
                         .memory = emitter_.input(term.array),
                         .immediate = index_of(memory_)};
    for (const Expr operand : {source, source_pitch, row * pitch_ + column, Expr(pitch_)})
      copy.operands.push_back(emitter_.lower(operand).id());
    emitter_.emit(std::move(copy));
  }

  void provide(Point& point, Expr row, Expr column) const {
    point.provide(load_, emitter_.read(memory_, row * pitch_ + column));
  }

 private:
  Emitter& emitter_;
  const Kernel& kernel_;
  TermId load_;
  /// Padded, so that the rows do not compete for one set of the cache.
  int pitch_;
  ir::MemoryId memory_;
};

/// A tile's range along one axis. Squares overlap at the array's edge rather than leave it, so the staged
/// range may start a little earlier.
struct TileSide {
  TileSide(Emitter& emitter, Expr tile, int length, Expr extent)
      : begin(tile * length),
        end(emitter.lesser(begin + length, extent)),
        last_square(extent - square),
        origin(emitter.lesser(begin, last_square)) {}

  Expr begin;
  Expr end;
  Expr last_square;
  Expr origin;
};

}  // namespace

Schedule cpu_map(const Kernel& kernel, const Context& context) {
  const int lanes = choose_lanes(kernel, context.target);
  const auto chunk =
      static_cast<int>(std::bit_floor<unsigned>(work_per_group / std::clamp(kernel.work(), 8, 256)));
  const Expr size = product(kernel.extents());

  Emitter emitter(context, lanes);
  const Stores stores(emitter, kernel);
  const Expr begin = emitter.group() * chunk;
  Sweep(emitter, kernel, 0, static_cast<int>(kernel.axes.size()))
      .run({}, begin, emitter.lesser(begin + chunk, size), stores.skew(), [&](const Sweep::Step& step) {
        Point point(emitter, step.kernel, step.coordinates);
        stores.make(point, step);
      });
  return {fmt::format("{} elements a group, {} lanes{}", chunk, lanes, stores.description()),
          {emitter.launch(ceil_div(size, chunk))}};
}

Schedule cpu_tiled_map(const Kernel& kernel, const Transposition& transposition, const Context& context) {
  int bytes = 0;
  for (const TermId load : transposition.loads) bytes += size_of(kernel[load].type);
  const int columns = 128;
  const auto rows = static_cast<int>(std::bit_floor<unsigned>(staging_bytes / bytes / columns));
  const int across = transposition.axis;
  const std::vector<Expr> extents = kernel.extents();
  std::vector<Expr> grid = extents;
  grid[across] = ceil_div(grid[across], rows);
  grid.back() = ceil_div(grid.back(), columns);

  Emitter emitter(context, choose_lanes(kernel, context.target));
  const Stores stores(emitter, kernel);
  Coordinates here = unflatten(emitter.group(), grid);
  for (Expr& coordinate : here) coordinate = emitter.bind(emitter.lower(coordinate));
  const TileSide down(emitter, here[across], rows, extents[across]);
  const TileSide along(emitter, here.back(), columns, extents.back());

  std::vector<StagedLoad> staged;
  staged.reserve(transposition.loads.size());
  for (const TermId load : transposition.loads) staged.emplace_back(emitter, kernel, load, rows, columns);
  emitter.count(along.begin, along.end, square, [&](Expr column) {
    here.back() = emitter.lesser(column, along.last_square);
    emitter.count(down.begin, down.end, square, [&](Expr row) {
      here[across] = emitter.lesser(row, down.last_square);
      for (const StagedLoad& load : staged)
        load.copy_square(here, here[across] - down.origin, here.back() - along.origin);
    });
  });

  const Sweep sweep(emitter, kernel, static_cast<int>(extents.size()) - 1, static_cast<int>(extents.size()));
  emitter.count(down.begin, down.end, 1, [&](Expr row) {
    here[across] = row;
    here.back() = 0;
    sweep.run_row({here.begin(), here.end() - 1}, flatten(here, extents), along.begin, along.end,
                  stores.skew(), [&](const Sweep::Step& step) {
                    Point point(emitter, step.kernel, step.coordinates);
                    for (const StagedLoad& load : staged)
                      load.provide(point, row - down.origin, step.coordinates.back() - along.origin);
                    stores.make(point, step);
                  });
  });
  return {fmt::format("transposing tiles of {} x {}, {} lanes{}", rows, columns, emitter.group_size(),
                      stores.description()),
          {emitter.launch(product(grid))}};
}

}  // namespace skel::schedule

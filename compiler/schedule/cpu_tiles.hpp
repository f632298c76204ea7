#pragma once

#include <string>
#include <vector>

#include "compiler/schedule/cpu_staging.hpp"

namespace skel::schedule {

/// The lanes for `Tiles`: a cache line of the widest value, or more.
int tile_lanes(const Kernel& kernel);

/// The width at which tiles along the axis are many, but no narrower than `fewest_bytes`.
Expr sharing_width(const Kernel& kernel, int axis, int fewest_bytes);

/// The kernel itself, or if its last kept axis is too short to be worth a tile, one whose kept axes are
/// merged.
Kernel with_room_for_lanes(Kernel kernel, const Context& context);

/// Whether each lane should have its own rows though they lie along memory: because they are short, or
/// because some other array lies across them.
bool turns_rows(const Kernel& kernel, int shortest_shared_row, symbolic::Facts& facts);

/// How many steps of a reduction or a scan one vector takes. It is more than 1 where a few long columns would
/// leave most lanes idle: successive rows then lie side by side in the lanes, as they do in memory.
int packed_steps(const Kernel& kernel, symbolic::Facts& facts);

/// Cuts a kernel into tiles. The lanes run along one axis, and each *walks* along all the later ones, in
/// order.
///
/// A tile goes a block of steps at a time. Whichever way its arrays lie, and however short their rows, they
/// are read and written in runs of whole lines, and one block's lines are fetched while the last is computed.
class Tiles {
 public:
  struct Tile : Block {
    /// Which of the pieces it is, into which the walk is split.
    Expr split;
    /// The tile that its thread is likely to take next.
    Block next;
  };

  /// What is fetched meanwhile.
  enum class Ahead : std::uint8_t { NextBlock, NextTile, Nothing };

  /// One time through a tile.
  struct Pass {
    bool stores = true;
    /// Whether it follows another over a tile that is one block.
    bool has_block = false;
    Ahead ahead = Ahead::NextBlock;
  };

  using PointVisitor = std::function<void(Point&, Expr step)>;
  /// A vector of lanes, and some of their steps.
  struct Stretch {
    /// The lane's position in the tile.
    Expr column;
    /// The same, unless steps are packed: then the lane, which is `lead` steps beyond the first lanes.
    Expr slot;
    Expr lead;
    /// Takes the steps, and makes the stores after each.
    std::function<void(const PointVisitor&)> run;
  };
  using Visitor = std::function<void(const Stretch&)>;

  static int widest_for(const Kernel& kernel);

  /// A tile whose arrays all lie along the lanes is at most `widest`.
  Tiles(Emitter& emitter, const Kernel& kernel, int lane_axis, Expr widest);

  /// No tile is wider.
  int capacity() const { return capacity_; }
  Expr width() const { return width_; }
  /// The steps in a block.
  Expr depth() const { return depth_; }
  int steps_at_once() const { return steps_at_once_; }
  std::string description() const;

  /// Emits a group's tiles, when the walk is split every `span` steps. Gives the number of groups.
  Expr for_each_tile(Expr span, const std::function<void(const Tile&)>& body) const;
  /// Steps [top, bottom) of the lanes' whole axis, at that row-major position on the outer ones.
  Tile spanning_tile(Expr number, Expr top, Expr bottom) const;
  void walk(const Tile& tile, Pass pass, const Visitor& visit) const;

 private:
  /// How the stores lie: along the lanes, the same in rows that follow one another, along the walk, or
  /// otherwise.
  enum class Outlet : std::uint8_t { Direct, Rows, Turned, Scattered };

  /// The steps of a block that a vector of lanes takes before the next has its turn.
  struct Band {
    const Block& block;
    /// What is fetched meanwhile.
    const Block& next;
    Pass pass;
    Expr top;
    Expr bottom;
  };

  /// The width of equal tiles, up to `most`, which is itself such a multiple.
  Expr even_width(Expr most, int multiple) const;
  void choose_plain_shape(Expr widest);
  void choose_turned_shape(bool has_direct_access);
  Block block_after(const Tile& tile, const Block& block, Pass pass) const;
  void walk_band(const Band& band, const Visitor& visit) const;
  void walk_packed(const Band& band, const Visitor& visit) const;
  void store_band(const Band& band) const;
  void prefetch_share(const Band& band, Expr position, Expr step) const;
  void store(Point& point, const Sweep::Step& lanes, const Band& band, Expr step) const;
  Expr stored_at(const Block& place, Expr position, Expr step) const;

  Emitter& emitter_;
  const Kernel& kernel_;
  int lane_axis_;
  std::vector<Expr> outer_extents_;
  Expr extent_;
  std::vector<Expr> walk_extents_;
  Expr length_;
  int element_bytes_;
  int steps_at_once_;
  Sweep sweep_;
  Stores stores_;

  int capacity_ = 0;
  Expr width_;
  Expr depth_;
  /// Whether one tile spans the lanes' axis.
  bool is_whole_ = false;
  /// Whether it is turned, and a block spans the walk.
  bool is_one_block_ = false;
  Expr band_;
  Outlet outlet_ = Outlet::Scattered;

  std::vector<TermId> turned_terms_;
  std::vector<TurnedBlock> turned_values_;
  std::vector<TurnedBlock> turned_stores_;
  std::vector<ir::MemoryId> row_buffers_;
  std::vector<TermId> streams_along_lanes_;
  std::vector<TermId> streams_along_walk_;
};

}  // namespace skel::schedule

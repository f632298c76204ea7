#pragma once

#include <map>
#include <span>
#include <vector>

#include "compiler/fusion/kernel.hpp"

// A chain is a run of element-wise kernels, its stages, that read each other's results only near their own
// positions. One launch takes them all down a strip of columns, a row a step, and keeps a window of each
// result's last few rows on chip. The last axis gives the columns, and the one before it the rows. A
// few channels after those are merged into the columns.
namespace skel::fusion {

/// Both ends are included.
struct Interval {
  int low = 0;
  int high = 0;

  Interval operator+(Interval other) const { return {low + other.low, high + other.high}; }
  bool operator==(const Interval&) const = default;
};

/// How far from its own position a stage reads, along one axis.
struct Shift {
  /// `length` positions near an edge, where a border gives another distance.
  struct Exception {
    Expr position;
    int length;
    int distance;

    bool operator==(const Exception&) const = default;
  };

  int distance = 0;
  std::vector<Exception> exceptions;
  /// Whether it reads beyond the array, which must then be periodic.
  bool wraps = false;

  Interval reach() const;
  bool operator==(const Shift&) const = default;
};

/// A read of a window. Beyond the array it gives some value, which the stage does not choose.
struct Tap {
  /// A variable of the stage's kernel.
  TermId term;
  NodeId array;
  Shift row;
  Shift column;
};

struct Stage {
  /// Its stores give all its results. A stage that brings an input on chip names that input.
  Kernel kernel;
  std::vector<Tap> taps;
  /// Those of the stores that go to memory.
  std::vector<Store> written;
  /// The axes along which it goes on beyond its array, repeating itself.
  program::AxisSet periodic = 0;

  bool is_periodic(std::size_t axis) const { return graph::contains(periodic, static_cast<int>(axis)); }
};

struct Chain {
  /// All have the same rank, and the same extents before the rows. None is empty.
  std::vector<Stage> stages;
};

/// Where and when a chain's stages work, for a tile of the arrays that it writes.
struct ChainLayout {
  struct Place {
    /// At step t the stage makes the tile's row t + `lead`.
    int lead = 0;
    /// Column c of the tile lies at c + `indent` in the strip. This centres a stencil on what it reads.
    int indent = 0;
    /// How far beyond the tile its results are needed.
    Interval rows;
    Interval columns;
  };
  struct Window {
    std::size_t stage;
    ScalarType type;
    /// How many rows it has, with the one being made.
    int depth = 1;
  };

  std::vector<Place> places;
  /// By the arrays that are tapped.
  std::map<NodeId, Window> windows;
  /// How much wider a strip is than its tile.
  int halo = 0;
  /// A tile of h rows takes steps `steps.low` to h - 1 + `steps.high`.
  Interval steps;

  /// How many steps ago the row was made that stage `reader` finds at that distance in `array`.
  int age(std::size_t reader, NodeId array, int distance) const;
  /// How far along the strip from its own place it finds the column at that distance.
  int offset(std::size_t reader, NodeId array, int distance) const;
};

/// A row can be read at other places in the strip only `exchange_delay` steps after it is made.
ChainLayout lay_out(std::span<const Stage> stages, int exchange_delay);

/// Roughly the machine instructions at each point, borders included.
int work_of(std::span<const Stage> stages);

std::string to_string(const Chain& chain);

}  // namespace skel::fusion

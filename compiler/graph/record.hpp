#pragma once

#include <span>
#include <vector>

#include "compiler/graph/node.hpp"
#include "compiler/graph/scope.hpp"

// Builds the nodes that `Kind` describes. The callers check the user's arguments, so that errors name the
// user's operation: here shapes fit, their sizes do not overflow, and operands share a device.
// Only maps, checks, loops, calls and the indices of gathers may depend on variables. A tuple has at most 64
// elements.
namespace skel::graph {

const Tape& intern(std::span<const TapeEntry> entries);

/// `buffer` holds the values in row-major order. One that wraps host memory is never written.
Handle stored(ScalarType type, const Shape& shape, runtime::Device& device, runtime::Buffer buffer);
Handle constant(ScalarType type, Bits value, const Shape& shape, runtime::Device& device);
/// `shape` has rank 0 or 1. Rank 0 makes an extent into an array without fixing its value.
Handle iota(ScalarType type, Extent first, const Shape& shape, runtime::Device& device);

/// There is at least one array, and `shape` is what they broadcast to. Moves from `arrays`.
Handle map(const Tape& tape, const Shape& shape, std::span<Handle> arrays, std::span<const Bits> scalars);

/// No two entries of `axes` name one axis; axes of `shape` that none names are broadcast. With
/// `Border::None` every index lies within the operand, but for elements that a further view leaves out.
/// Otherwise only steps are 1, and unless `shape` is empty the operand is not.
Handle view(const Handle& operand, const Shape& shape, std::span<const AxisMap> axes,
            Border border = Border::None);
Handle reshape(const Handle& operand, const Shape& shape);
/// One or more parts of one rank.
Handle concat(std::span<const Handle> parts, int axis);
/// `part` has the rank of `base`, and `placement[k].axis` is k. Steps are positive. Elements of `part` that
/// land outside `base` are dropped.
Handle overlay(const Handle& base, const Handle& part, std::span<const AxisMap> placement);

/// Only `Sum`, `Prod` and reductions of `bool` may have no elements to reduce.
Handle reduce(Reducer reducer, const Handle& operand, AxisSet axes);
/// `Sum`, `Prod`, `Min` or `Max`. Sums start from +0, as in a reduction.
Handle scan(Reducer reducer, const Handle& operand, int axis);

/// The words of a reduction by `Reducer::Binned`. There is at least one of `axes`.
std::vector<Handle> binned_sum(std::span<const Handle> operands, AxisSet axes);

/// A traced function that combines two tuples, as `Reducer::Custom` describes.
struct Combiner {
  const Scope& scope;
  std::span<const Handle> identities;
  std::span<const Handle> combined;
  /// Makes a reduction a plain loop from the identities, for a combiner that is not associative.
  bool is_sequential = false;
};

/// Both give a node for each operand. The combiner may use no variables but its own.
std::vector<Handle> reduce(const Combiner& combiner, std::span<const Handle> operands, AxisSet axes);
std::vector<Handle> scan(const Combiner& combiner, std::span<const Handle> operands, int axis);

/// Stable and ascending. NaN is last; zeros tie, and so do NaNs. `reducer` is `Min` or `ArgMin`.
Handle sort(Reducer reducer, const Handle& operand, int axis);

/// Axis k of `source` is axis `axes[k]` of the result, or for `no_axis` takes the next of `indices`. There is
/// at least one of those. They have any integer types, and broadcast to `shape` on the axes that `axes` does
/// not name, having extent 1 on the others. Unless `shape` is empty, `source` is not.
Handle gather(const Handle& source, const Shape& shape, std::span<const int> axes,
              std::span<const Handle> indices);

/// `index` has any integer type and the shape {m, 1, ...}; `values` has the shape of `base` but for its m
/// rows. `reducer` is `Sum`, for 32- and 64-bit types, or `Min` or `Max`, for 32- and 64-bit integers.
Handle scatter(Reducer reducer, const Handle& index, const Handle& values, const Handle& base);
/// A scatter with `Reducer::Place` into that many rows, for any type. `values` is not empty.
Handle place(const Handle& index, const Handle& values, Extent rows);

/// `is_bad` broadcasts to the shape of `value`.
Handle check(const Handle& value, const Handle& is_bad);

/// The final state of a loop whose variables belong to `scope`. `shape` is what all the nodes broadcast to.
std::vector<Handle> loop(const Scope& scope, const Shape& shape, std::span<const Handle> initial,
                         std::span<const Handle> next, const Handle& condition);

/// A node for each result. `shape` is what the operands broadcast to, but for those that are passed as whole
/// arrays. These are stored, and are not empty.
std::vector<Handle> call(const Callee& callee, const Shape& shape, std::span<const Handle> operands,
                         runtime::Device& device);

}  // namespace skel::graph

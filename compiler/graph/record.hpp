#pragma once

#include <span>

#include "compiler/graph/node.hpp"

// Builds the nodes that `Kind` describes. The callers check the user's arguments, so that errors name the
// user's operation: here shapes fit, their sizes do not overflow, and operands share a device.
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
/// `Border::None` every index lies within the operand. Otherwise only steps are 1, and unless `shape` is
/// empty the operand is not.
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

}  // namespace skel::graph

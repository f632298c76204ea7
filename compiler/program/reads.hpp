#pragma once

#include <optional>

#include "compiler/program/program.hpp"

// How a node's elements correspond to those of its operands.
namespace skel::program {

/// Whether many points of a kernel work together on the node, so that it can only be one of its sinks.
bool is_collective(const Node& node);

/// The shape that a kernel for the node runs over.
const std::vector<Expr>& domain_of(const Program& program, const Node& node);

/// Which axes of a domain an array's axes follow, element for element and in order. On both sides, only axes
/// longer than 1 are counted.
using Spread = AxisSet;

Spread whole_spread(std::span<const Expr> shape);

/// The spread of an operand over the reader's domain, if it has one.
std::optional<Spread> spread_of(const Program& program, const Node& reader, std::size_t operand);

/// The spread of an array that has `inner` over another, which has `outer`. A single element always has one.
std::optional<Spread> compose(std::optional<Spread> inner, std::optional<Spread> outer);

/// Whether `reader` takes each element of its operand once, at the reader's own position.
bool reads_in_place(const Program& program, const Node& reader, std::size_t operand);

}  // namespace skel::program

#pragma once

#include <span>

#include "compiler/graph/signature.hpp"
#include "compiler/program/program.hpp"

namespace skel::program {

/// The program that a signature's words describe, with `arguments` for its parameters.
///
/// Extents that the operations force to be equal become one expression, so no guard need compare them.
Program decode(std::span<const std::uint64_t> words, std::span<const Expr> arguments,
               symbolic::Algebra& algebra);

}  // namespace skel::program

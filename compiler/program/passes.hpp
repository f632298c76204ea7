#pragma once

#include "compiler/program/program.hpp"
#include "compiler/symbolic/facts.hpp"

namespace skel::program {

/// Makes constants of the few parameters whose values change what the best code is: a very short innermost
/// extent, a small exponent, and the distances between a stencil's reads of one array.
void specialise(Program& program, symbolic::Facts& facts);

/// Removes operations that do nothing. It uses exact identities only, so it changes no answer.
void simplify(Program& program, symbolic::Facts& facts);

/// Makes nodes with the same operation and operands into one node.
///
/// An expression held in `auto` is recorded anew at each use, with its scalars as separate parameters. LLVM
/// cannot merge those, nor duplicates that land in different kernels.
void merge_duplicates(Program& program, symbolic::Facts& facts);

/// Drops the nodes that no output needs, but keeps the inputs.
void drop_dead_nodes(Program& program, symbolic::Facts& facts);

/// Gives every output a node of its own that is not an input, since each gets its own memory.
void separate_outputs(Program& program, symbolic::Facts& facts);

}  // namespace skel::program

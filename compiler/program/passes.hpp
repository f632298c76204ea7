#pragma once

#include "compiler/program/program.hpp"
#include "compiler/symbolic/facts.hpp"

namespace skel::program {

/// Turns checks into ordinary `bool` operations that follow each bad index to the elements that it reaches.
/// The statuses of inputs and of outputs become more of each, in order after the others.
void track_faults(Program& program, symbolic::Facts& facts);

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

/// Gives every scatter a base that nothing else reads, since it is updated where it lies.
void separate_scatter_bases(Program& program, symbolic::Facts& facts);

}  // namespace skel::program

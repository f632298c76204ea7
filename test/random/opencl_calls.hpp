#pragma once

#include "test/random/script.hpp"

// Calls of OpenCL C text, inside a function that is being traced. Results have the type of `a`, as must `b`.
namespace skel::test {

/// One of several functions: with branches, a loop, private memory, several results, or a pointer to `table`.
Value call_some_text(Script& script, const Value& a, const Value& b, const Value& table);

/// Associative and commutative on integers, with the identity 0.
Value add_by_text(Script& script, const Value& a, const Value& b);

}  // namespace skel::test

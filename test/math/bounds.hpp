#pragma once

#include <gtest/gtest.h>

#include <span>

#include "test/math/samples.hpp"

// The bounds of docs/math.md.
namespace skel::test {

/// In units in the last place of the true value.
constexpr double precise_bound(Op op) { return op == Op::Pow || op == Op::Erfc || op == Op::Tan ? 4 : 2; }

/// Whether each of `results` is within the bound of `Math::fast` of the corresponding true value.
testing::AssertionResult meets_fast_bound(Op op, std::span<const Sample<float>> arguments,
                                          std::span<const float> results, std::span<const double> truths);

}  // namespace skel::test

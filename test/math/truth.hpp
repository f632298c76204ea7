#pragma once

#include "test/math/samples.hpp"

// What MPFR says of a function.
namespace skel::test {

long double true_value(Op op, double x, double y);

/// Infinite for a wrong sign, and for any error at all where C prescribes the result.
template <class T>
double error_in_ulps(Op op, Sample<T> arguments, T result);

}  // namespace skel::test

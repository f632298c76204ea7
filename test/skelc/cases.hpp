#pragma once

#include <complex>
#include <cstdint>
#include <skel/skel.hpp>
#include <tuple>

// As the JIT has them. What skelc makes of the same source is in namespace `cases`.
namespace by_jit {

using skel::Array;
using skel::Input;

Array<float> blend(Input<float, 2> a, const Input<float, 2>& b, Input<float, 0> share);
std::tuple<Array<double>, Array<std::int64_t>, Array<bool>> summary(Input<double, 1> x);
Array<float> luminance(Input<float, 2> rgb);
Array<int> weighted_steps(Input<int, 1> x, Input<int, 1> weights);
Array<std::uint8_t> look_up(Input<std::uint8_t, 1> table, Input<int, 1> indices);
std::tuple<Array<std::complex<double>>, Array<skel::bfloat16>> other_types(Input<std::complex<float>, 2> z,
                                                                           Input<skel::half, 1> x);
Array<float> segments(Input<float, 1> x, Input<int, 1> offsets);
std::tuple<Array<double>, Array<int>, Array<int>> ordinary(Input<double, 1> x, Input<int, 1> n);

double curve(double x);
int digits(int n, bool is_weighted);

}  // namespace by_jit

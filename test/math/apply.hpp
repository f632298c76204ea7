#pragma once

#include <fmt/core.h>

#include <skel/skel.hpp>
#include <stdexcept>
#include <vector>

#include "test/math/samples.hpp"

namespace skel::test {

template <class T>
Array<T> apply(Op op, const Array<T>& x, const Array<T>& y) {
  switch (op) {
    case Op::Div: return x / y;
    case Op::Mod: return x % y;
    case Op::Floor: return floor(x);
    case Op::Ceil: return ceil(x);
    case Op::Round: return round(x);
    case Op::Trunc: return trunc(x);
    case Op::Sqrt: return sqrt(x);
    case Op::Rsqrt: return rsqrt(x);
    case Op::Cbrt: return cbrt(x);
    case Op::Hypot: return hypot(x, y);
    case Op::Pow: return pow(x, y);
    case Op::Exp: return exp(x);
    case Op::Exp2: return exp2(x);
    case Op::Expm1: return expm1(x);
    case Op::Log: return log(x);
    case Op::Log2: return log2(x);
    case Op::Log10: return log10(x);
    case Op::Log1p: return log1p(x);
    case Op::Sin: return sin(x);
    case Op::Cos: return cos(x);
    case Op::Tan: return tan(x);
    case Op::Asin: return asin(x);
    case Op::Acos: return acos(x);
    case Op::Atan: return atan(x);
    case Op::Atan2: return atan2(x, y);
    case Op::Sinh: return sinh(x);
    case Op::Cosh: return cosh(x);
    case Op::Tanh: return tanh(x);
    case Op::Erf: return erf(x);
    case Op::Erfc: return erfc(x);
    default: throw std::invalid_argument(fmt::format("{} is not a math function", info(op).name));
  }
}

/// On the current device, with the arguments converted to `Result`.
template <class Result, class T>
std::vector<Result> evaluate(Op op, const std::vector<Sample<T>>& arguments) {
  std::vector<Result> xs;
  std::vector<Result> ys;
  for (const auto [x, y] : arguments) {
    xs.push_back(x);
    ys.push_back(y);
  }
  return to_vector(apply(op, array(xs), array(ys)));
}

}  // namespace skel::test

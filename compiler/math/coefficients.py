"""Fits the polynomials and splits the constants of the math functions. It needs mpmath. From this folder:

    python3 coefficients.py > coefficients.hpp && clang-format-19 -i coefficients.hpp
"""

from itertools import groupby

import mpmath as mp
from mpmath import atanh, cos, cosh, erf, erfc, exp, expm1, log, log1p, pi, sin, sinh, sqrt

mp.mp.prec = 600
GRID_SIZE = 300
PRECISIONS = (24, 53)


def minimax(samples, count):
    """The `count` coefficients with the least weighted error on (x, y, weight) samples, by Remez's exchange."""
    reference = [samples[(len(samples) - 1) * i // count] for i in range(count + 1)]
    while True:
        rows = [[x**k for k in range(count)] + [(-1) ** i / w] for i, (x, _, w) in enumerate(reference)]
        *coefficients, level = mp.lu_solve(rows, [y for _, y, _ in reference])
        errors = [((mp.polyval(coefficients[::-1], x) - y) * w, (x, y, w)) for x, y, w in samples]
        size = lambda error: abs(error[0])
        if max(map(size, errors)) < 1.02 * abs(level):
            return coefficients
        large = (error for error in errors if size(error) - abs(level) > -1e-30 * abs(level))
        peaks = [max(run, key=size) for _, run in groupby(large, lambda error: error[0] > 0)]
        while len(peaks) > count + 1:
            peaks.pop(0 if size(peaks[0]) < size(peaks[-1]) else -1)
        reference = [sample for _, sample in peaks]


def literals(numbers):
    parts = (float(number).hex().split("p") for number in numbers)
    return "{" + ", ".join(f"{digits.rstrip('0').rstrip('.')}p{exponent}" for digits, exponent in parts) + "}"


def fit(target, weight, span, count, precision):
    """Each coefficient is rounded before the higher ones are fitted again, so that they make up for it."""
    low, high = span
    grid = [low + (high - low) * sin(pi / 2 * (i + 0.5) / GRID_SIZE) ** 2 for i in range(GRID_SIZE)]
    samples = [(x, target(x), abs(weight(x))) for x in grid]
    found = []
    for remaining in range(count, 0, -1):
        found.append(mp.fadd(minimax(samples, remaining)[0], 0, prec=precision))
        worst = max(abs(y - found[-1]) * w for _, y, w in samples)
        samples = [(x, (y - found[-1]) / x, w * abs(x)) for x, y, w in samples]
    print(f"{literals(found)},  // Error 2^{float(log(worst, 2)):.1f}.")


def polynomial(name, comment, target, weight, *fits):
    """`weight` turns the polynomial's error into the function's. `fits` are spans and lengths, float's first."""
    print(f"\n/// {comment}\ninline constexpr Numbers {name}{{")
    for (span, count), precision in zip(fits, PRECISIONS):
        fit(target, weight, span, count, precision)
    print("};" if len(fits) == 2 else "{},};")


def in_square(name, comment, target, weight, *fits):
    """A polynomial in the square of the argument. `fits` hold the largest argument in place of a span."""
    fits = [((0, limit**2), count) for limit, count in fits]
    polynomial(name, comment, lambda s: target(sqrt(s)), lambda s: weight(sqrt(s)), *fits)


def odd(name, *fits, prefix=""):
    """For the relative error of a function that is x near zero."""
    function = getattr(mp, name)
    comment = f"({name}(x) - x) / x^3 in x^2, for |x| <= {fits[0][0]}."
    in_square(prefix + name, comment, lambda x: (function(x) - x) / x**3, lambda x: x**3 / function(x), *fits)


def split(name, value, count, rounding="n"):
    """A constant as a sum of `count` parts."""
    sums = []
    for precision in PRECISIONS:
        parts = []
        for _ in range(count):
            parts.append(mp.fsub(value, sum(parts), prec=precision, rounding=rounding))
        sums.append(literals(parts))
    print(f"inline constexpr Numbers {name}{{{', '.join(sums)}}};")


print("""// Made by coefficients.py: edit that instead.
#pragma once

#include <array>
#include <cstdint>

#include "compiler/math/floats.hpp"

// Coefficients start at degree 0. Each error is that of the whole function, before any rounding.
namespace skel::math::coefficients {
""")

split("ln2", log(2), 2)
split("log2_e", 1 / log(2), 2)
split("log10_e", 1 / log(10), 2)
print("/// Both parts are positive, so that their products with an infinity do not cancel.")
split("log10_2", log(2, 10), 2, "d")
split("half_pi", pi / 2, 3)
split("two_thirds", mp.mpf(2) / 3, 2)

span = (-0.3467, 0.3468)
polynomial("exp", "(e^r - 1 - r) / r^2 for |r| <= ln(2) / 2.",
           lambda r: (expm1(r) - r) / r**2, lambda r: r**2 / exp(r), (span, 5), (span, 10))
polynomial("expm1", "The same, for the relative error of e^r - 1.",
           lambda r: (expm1(r) - r) / r**2, lambda r: r, (span, 6), (span, 11))
polynomial("fast_exp", "2 (e^r - 1) / r for |r| <= ln(2) / 2.",
           lambda r: 2 * expm1(r) / r, lambda r: r / (2 * exp(r)), (span, 5))
span = (-0.5, 0.5001)
polynomial("exp2", "(2^r - 1) / r for |r| <= 1/2.",
           lambda r: (2**r - 1) / r, lambda r: r / 2**r, (span, 6), (span, 11))
polynomial("fast_exp2", "2 (2^r - 1) / r for |r| <= 1/2.",
           lambda r: 2 * (2**r - 1) / r, lambda r: r / 2 ** (r + 1), (span, 5))

odd("sinh", (0.3468, 3), (0.3468, 5))
in_square("cosh", "(cosh(x) - 1) / x^2, likewise.",
          lambda x: (cosh(x) - 1) / x**2, lambda x: x**2, (0.3468, 3), (0.3468, 5))
odd("tanh", (0.75, 6), (0.75, 13))
in_square("fast_tanh", "(sinh(x) - x) / x^3 in x^2, for the error of tanh(x) with |x| <= 9.",
          lambda x: (sinh(x) - x) / x**3, lambda x: x**3 / (sinh(x) * cosh(x) ** 2), (9, 5))

span = (-0.2929, 0.4143)
polynomial("log", "(ln(1 + f) - f) / f^2 for 1 + f within a factor of sqrt(2) of 1.",
           lambda f: (log1p(f) - f) / f**2, lambda f: f**2 / log1p(f), (span, 8))
in_square("atanh", "(2 atanh(s) - 2 s) / s^3 in s^2, for |s| <= 3 - 2 sqrt(2).",
          lambda s: 2 * (atanh(s) - s) / s**3, lambda s: s**2 / 2, (0.1716, 3), (0.1716, 7))
in_square("long_atanh", "(2 atanh(s) - 2 s - 2 s^3 / 3) / s^5, likewise.",
          lambda s: 2 * (atanh(s) - s - s**3 / 3) / s**5, lambda s: s**4 / 2, (0.1716, 3), (0.1716, 7))
span = (0.7071, 1.4143)
polynomial("inverse_cbrt", "m^(-1/3) for m within a factor of sqrt(2) of 1.",
           lambda m: 1 / mp.cbrt(m), mp.cbrt, (span, 5), (span, 6))

odd("sin", (0.795, 3), (0.7855, 6))
in_square("cos", "(cos(x) - 1) / x^2, likewise.",
          lambda x: (cos(x) - 1) / x**2, lambda x: x**2 / cos(x), (0.795, 4), (0.7855, 7))
odd("sin", (1.585, 4), prefix="fast_")
odd("asin", (0.5, 5), (0.5, 12))
odd("atan", (1, 9), (1, 20))

in_square("erf", "erf(x) / x - 1 in x^2, for |x| <= 1.",
          lambda x: erf(x) / x - 1, lambda x: x / erf(x), (1, 7), (1, 12))
polynomial("log2_erfc", "log2(erfc(1 + t)), for the error of erf(1 + t) until that rounds to 1.",
           lambda t: log(erfc(1 + t), 2), lambda t: erfc(1 + t) * log(2), ((0, 3), 7), ((0, 5), 18))
in_square("fast_erf", "y / x in x^2, where erf(x) = y / sqrt(1 + y^2), for |x| <= 4.",
          lambda x: erf(x) / (x * sqrt(1 - erf(x) ** 2)), lambda x: x * (1 - erf(x) ** 2) ** 1.5 / erf(x), (4, 7))


def scaled_erfc(t):
    a = 3 * (0.5 + t) / (0.5 - t)
    return (a + 0.5) * exp(a**2) * erfc(a)


polynomial("erfc", "(a + 1/2) e^(a^2) erfc(a) in a / (a + 3) - 1/2, until erfc(a) underflows.",
           scaled_erfc, lambda t: 1 / scaled_erfc(t), ((-0.5, 0.273), 10), ((-0.5, 0.402), 23))

with mp.workprec(1400):
    words = (f"{int(mp.ldexp(2 / pi, 64 * i)) % 2**64:#018x}" for i in range(20))
    print("\n/// The bits of 2 / pi, after a word of zeros.")
    print(f"inline constexpr std::array<std::uint64_t, 20> two_over_pi{{{', '.join(words)}}};")
print("\n}  // namespace skel::math::coefficients")

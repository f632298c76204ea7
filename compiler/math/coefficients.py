"""Fits the polynomials and splits the constants of the math functions. It needs mpmath. From this folder:

    python3 coefficients.py > coefficients.hpp && clang-format-19 -i coefficients.hpp
"""

from itertools import groupby

import mpmath as mp
from mpmath import atanh, cos, cosh, erf, erfc, exp, expm1, log, log1p, pi, sin, sinh, sqrt

mp.mp.prec = 600
GRID_SIZE = 300
PRECISIONS = (24, 53)


def value_at(coefficients, x):
    return mp.polyval(coefficients[::-1], x)


def equioscillate(reference, count):
    """A numerator of `count` terms over a denominator, whose errors on `reference` alternate at one level."""
    divisor_degree = len(reference) - count - 1
    divisor = [1]
    # The level multiplies the denominator, so each round takes that from the round before.
    for _ in range(8 if divisor_degree else 1):
        rows = [[x**k for k in range(count)] + [-y * x ** (k + 1) for k in range(divisor_degree)]
                + [(-1) ** i * value_at(divisor, x) / w] for i, (x, y, w) in enumerate(reference)]
        *terms, level = mp.lu_solve(rows, [y for _, y, _ in reference])
        divisor = [1] + terms[count:]
    return terms[:count], divisor, abs(level)


def minimax(samples, count, divisor_degree=0):
    """The ratio with the least weighted error on (x, y, weight) samples, by Remez's exchange."""
    unknowns = count + divisor_degree
    reference = [samples[(len(samples) - 1) * i // unknowns] for i in range(unknowns + 1)]
    while True:
        terms, divisor, level = equioscillate(reference, count)
        errors = [((value_at(terms, x) / value_at(divisor, x) - y) * w, (x, y, w)) for x, y, w in samples]
        size = lambda error: abs(error[0])
        if max(map(size, errors)) < 1.02 * level:
            return terms, divisor, level
        large = (error for error in errors if level - size(error) < 1e-12 * level)
        peaks = [max(run, key=size) for _, run in groupby(large, lambda error: error[0] > 0)]
        while len(peaks) > len(reference):
            peaks.pop(0 if size(peaks[0]) < size(peaks[-1]) else -1)
        reference = [sample for _, sample in peaks]


def grid(low, high):
    return [low + (high - low) * sin(pi / 2 * (i + 0.5) / GRID_SIZE) ** 2 for i in range(GRID_SIZE)]


def literals(numbers):
    parts = (float(number).hex().split("p") for number in numbers)
    return "{" + ", ".join(f"{digits.rstrip('0').rstrip('.')}p{exponent}" for digits, exponent in parts) + "}"


def fit(target, weight, span, count, precision):
    """Each coefficient is rounded before the higher ones are fitted again, so that they make up for it."""
    samples = [(x, target(x), abs(weight(x))) for x in grid(*span)]
    found = []
    for remaining in range(count, 0, -1):
        terms, _, _ = minimax(samples, remaining)
        found.append(mp.fadd(terms[0], 0, prec=precision))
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


def ratio(name, limit, count, divisor_degree):
    """For the relative error of an odd function in float."""
    slope = lambda x: getattr(mp, name)(x) / x
    samples = [(x**2, slope(x), 1 / slope(x)) for x in grid(0, limit)]
    *parts, level = minimax(samples, count, divisor_degree)
    print(f"\n/// {name}(x) / x as a ratio in x^2, for |x| <= {limit}. Error 2^{float(log(level, 2)):.1f}.")
    for part, terms in zip(("numerator", "denominator"), parts):
        rounded = literals(mp.fadd(term, 0, prec=PRECISIONS[0]) for term in terms)
        print(f"inline constexpr Numbers {name}_{part}{{{rounded}, {{}}}};")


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
ratio("tanh", 8.5, 4, 4)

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
ratio("erf", 3.875, 5, 5)


def erfc_factor(t):
    a = 3 * (0.5 + t) / (0.5 - t)
    return (a + 0.5) * exp(a**2) * erfc(a)


polynomial("erfc", "((a + 1/2) e^(a^2) erfc(a) - 1/2) / u in u - 1/2, where u = a / (a + 3), until erfc underflows.",
           lambda t: (erfc_factor(t) - 0.5) / (t + 0.5), lambda t: (t + 0.5) / erfc_factor(t),
           ((-0.5, 0.273), 10), ((-0.5, 0.402), 23))

with mp.workprec(1400):
    words = (f"{int(mp.ldexp(2 / pi, 64 * i)) % 2**64:#018x}" for i in range(20))
    print("\n/// The bits of 2 / pi, after a word of zeros.")
    print(f"inline constexpr std::array<std::uint64_t, 20> two_over_pi{{{', '.join(words)}}};")
print("\n}  // namespace skel::math::coefficients")

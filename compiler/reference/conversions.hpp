#pragma once

#include "compiler/reference/values.hpp"

namespace skel::reference {

/// Converts each element, as `cast` does.
void cast(Column& column, ScalarType from, ScalarType to);

/// Part 0 or 1 of a complex value.
inline Bits part_of(Word z, ScalarType type, int part) {
  const int width = 4 * size_of(type);
  return static_cast<Bits>(z >> part * width) & ~Bits{0} >> (64 - width);
}

inline Word from_parts(Bits real, Bits imaginary, ScalarType type) {
  return Word{imaginary} << 4 * size_of(type) | real;
}

}  // namespace skel::reference

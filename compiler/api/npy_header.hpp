#pragma once

#include <string>
#include <string_view>

#include "runtime/vocabulary.hpp"
#include "skel/shape.hpp"

// The text at the start of a .npy file: a Python dictionary that describes the data after it.
namespace skel::api {

struct NpyHeader {
  ScalarType type = ScalarType::Bool;
  /// Whether the bytes of each element are in the opposite order to the host's.
  bool swapped = false;
  bool fortran_order = false;
  Shape shape;
};

/// Throws a `FileError` that gives the cause, but not the file.
NpyHeader parse_npy_header(std::string_view text);

/// The dictionary for row-major data in the host's byte order, with no padding.
std::string format_npy_header(ScalarType type, const Shape& shape);

}  // namespace skel::api

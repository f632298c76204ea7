#pragma once

#include <cstdint>

#include "runtime/device/device.hpp"
#include "runtime/vocabulary.hpp"

// Matrix products by the vendors' libraries, which are loaded when first asked for, and may be absent.
namespace skel::runtime::blas {

/// Row-major matrices at equal distances in a device's memory. Distances count elements.
struct Matrices {
  NativeMemory first;
  /// From a row to the next, or if they are transposed, from a column to the next.
  int pitch;
  bool is_transposed = false;
  std::int64_t spacing = 0;

  Matrices transposed() const { return {first, pitch, !is_transposed, spacing}; }
  /// Those that start that many elements later.
  Matrices advanced(std::int64_t elements, ScalarType type) const {
    Matrices later = *this;
    later.first = static_cast<NativeMemory>(static_cast<std::uintptr_t>(first) + elements * size_of(type));
    return later;
  }
};

/// `count` products of `rows` by `depth` and `depth` by `columns`, none of them 0.
struct Products {
  ScalarType type;
  int count;
  int rows;
  int columns;
  int depth;
  Matrices left;
  Matrices right;
  /// Row after row, with no gaps.
  Matrices result;
  /// Whether `float` operands may be rounded to TF32.
  bool is_fast;
};

class Library {
 public:
  virtual ~Library() = default;

  /// Each takes `float` and `double`, and their complex types.
  virtual bool takes(ScalarType type) const = 0;
  /// Queues the work on the device's main stream. Sums of 16-bit floats are kept in `float`.
  virtual void multiply(const Products& products) = 0;
};

/// OpenBLAS for the CPU and cuBLAS for CUDA. Null for other devices, and where the library cannot be loaded.
Library* library_for(Device& device);

Library* openblas();
Library* cublas(Device& device);

}  // namespace skel::runtime::blas

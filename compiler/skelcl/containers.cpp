#include <fmt/core.h>

#include <stdexcept>

#include "SkelCL/layer/matrix.h"

namespace skelcl {

MatrixSize::size_type MatrixSize::elemCount() const {
  size_type count = 0;
  if (__builtin_mul_overflow(rows_, columns_, &count))
    throw std::length_error(
        fmt::format("skelcl: a matrix cannot have {} rows of {} columns", rows_, columns_));
  return count;
}

void detail::check_index(const char* axis, std::size_t index, std::size_t extent) {
  if (index >= extent)
    throw std::out_of_range(fmt::format("skelcl: {} {} is not below {}", axis, index, extent));
}

MatrixSize detail::size_to_hold(std::size_t count, std::size_t columns) {
  if (count == 0) return {0, columns};
  if (columns == 0)
    throw std::invalid_argument(fmt::format("skelcl: a matrix with no columns cannot hold {} values", count));
  return {(count - 1) / columns + 1, columns};
}

}  // namespace skelcl

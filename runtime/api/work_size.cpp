#include "skel/runtime/work_size.hpp"

#include <fmt/core.h>

#include "skel/error.hpp"

namespace skel {

std::size_t WorkSize::count() const {
  std::size_t product = rank_ != 0 ? 1 : 0;
  for (int dimension = 0; dimension < rank_; ++dimension)
    if (__builtin_mul_overflow(product, extents_[dimension], &product))
      throw ArgumentError("the product of a work size's extents overflows");
  return product;
}

void detail::throw_negative_work_size(std::int64_t extent) {
  throw ArgumentError(fmt::format("a work size cannot have the extent {}", extent));
}

}  // namespace skel

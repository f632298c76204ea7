#pragma once

#include <concepts>
#include <cstddef>
#include <optional>

#include "skel/strided.hpp"

// Works with `std::mdspan`, Kokkos's and CUDA's, and whatever has their members. It includes none of them.
namespace skel {

/// Its layout must have strides, and its accessor must give the elements as they lie in memory.
template <class M>
concept MdspanLike = requires(const M& span) {
  { span.data_handle() } -> std::convertible_to<typename M::element_type*>;
  { span.extent(0) } -> std::integral;
  { span.stride(0) } -> std::integral;
  { M::rank() } -> std::integral;
} && std::same_as<typename M::reference, typename M::element_type&> && M::is_always_strided();

/// Describes its memory, for `borrow` and `copy_to`. With no device, that is the host's.
template <MdspanLike M>
Strided<typename M::element_type> strided(const M& span, std::optional<Device> device = {}) {
  Strided<typename M::element_type> memory{.data = span.data_handle(), .shape = {}, .device = device};
  if constexpr (M::rank() != 0) {
    for (std::size_t axis = 0; axis < M::rank(); ++axis) {
      memory.shape.push_back(span.extent(axis));
      memory.strides.emplace_back(span.stride(axis));
    }
  }
  return memory;
}

}  // namespace skel

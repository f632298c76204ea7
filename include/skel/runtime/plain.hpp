#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "skel/detail/scalar_type.hpp"
#include "skel/device.hpp"

// The types that buffers hold and kernels take.
namespace skel {

/// A type whose bytes mean the same on a device: a number, a `Vec`, or a struct of such. A `std::span` is
/// none.
template <class T>
concept Plain =
    std::is_trivially_copyable_v<T> && std::same_as<T, std::remove_cv_t<T>> && !std::is_pointer_v<T> &&
    !std::is_null_pointer_v<T> && !std::is_array_v<T> && !std::ranges::enable_borrowed_range<T>;

/// Laid out as OpenCL's vector of `N` numbers, such as `float4`. As there, three take the room of four.
template <detail::RealElement T, std::size_t N>
  requires(N == 2 || N == 3 || N == 4 || N == 8 || N == 16)
struct alignas(sizeof(T) * (N == 3 ? 4 : N)) Vec {
  T lanes[N];

  constexpr T& operator[](std::size_t lane) { return lanes[lane]; }
  constexpr const T& operator[](std::size_t lane) const { return lanes[lane]; }
  bool operator==(const Vec&) const = default;
};

namespace detail {

std::string_view device_type_name(ScalarType type, DeviceKind kind);

/// What can be checked of a type against a kernel's parameter.
struct PlainType {
  /// For a number or a `Vec`. A complex number counts as a struct.
  std::optional<ScalarType> scalar;
  std::uint32_t size = 0;
};

template <class T>
inline constexpr PlainType plain_type_of{.scalar = std::nullopt, .size = sizeof(T)};
template <RealElement T>
inline constexpr PlainType plain_type_of<T>{.scalar = scalar_type_of<T>, .size = sizeof(T)};
template <class T, std::size_t N>
inline constexpr PlainType plain_type_of<Vec<T, N>>{.scalar = scalar_type_of<T>, .size = sizeof(Vec<T, N>)};

}  // namespace detail

/// How kernels spell `T`: in CUDA C++ for `DeviceKind::cuda`, and otherwise in OpenCL C.
template <Element T>
std::string_view device_type_name(DeviceKind kind = DeviceKind::opencl) {
  return detail::device_type_name(detail::scalar_type_of<T>, kind);
}

}  // namespace skel

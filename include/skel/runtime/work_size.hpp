#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace skel {

namespace detail {
[[noreturn]] void throw_negative_work_size(std::int64_t extent);
}

/// A number of work-items along each of 1 to 3 dimensions, as in `1024` or `{4, 8}`.
class WorkSize {
 public:
  /// None: its rank is 0.
  WorkSize() = default;
  template <std::integral... Extents>
    requires(sizeof...(Extents) >= 1 && sizeof...(Extents) <= 3)
  WorkSize(Extents... extents) : extents_{checked(extents)...}, rank_(sizeof...(Extents)) {}

  int rank() const { return rank_; }
  explicit operator bool() const { return rank_ != 0; }
  /// It is 1 from `rank()` on.
  std::size_t operator[](int dimension) const { return dimension < rank_ ? extents_[dimension] : 1; }
  /// The product of the extents, or 0 for none. Throws `ArgumentError` if it overflows.
  std::size_t count() const;

  bool operator==(const WorkSize&) const = default;

 private:
  template <std::integral Extent>
  static std::size_t checked(Extent extent) {
    if constexpr (std::signed_integral<Extent>)
      if (extent < 0) detail::throw_negative_work_size(extent);
    return static_cast<std::size_t>(extent);
  }

  std::array<std::size_t, 3> extents_{};
  int rank_ = 0;
};

/// The work-items of one launch.
struct Launch {
  WorkSize global = {};
  /// The size of a group, which must divide `global`. Without it, the device chooses.
  WorkSize local = {};
  /// The first global id.
  WorkSize offset = {};
};

}  // namespace skel

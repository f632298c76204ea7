#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "compiler/split/partition.hpp"

namespace skel::split {

/// Sums up what a rank is about to do, with nothing in it that depends on the process. Ranks compare these,
/// so that one that has gone its own way is an error rather than a wrong value.
class Fingerprint {
 public:
  template <class... T>
    requires(... && (std::is_integral_v<T> || std::is_enum_v<T>))
  Fingerprint& add(T... values) {
    (bytes_.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
    return *this;
  }
  Fingerprint& add(const Shape& shape);
  Fingerprint& add(const Partition& partition);
  /// Its operands count by their `position`.
  Fingerprint& add(const graph::Node& node);

  std::uint64_t value() const { return std::hash<std::string>()(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace skel::split

#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "skel/error.hpp"

// For errors that must pass where exceptions cannot: to another process, or to C.
namespace skel::runtime {

struct ErrorKind {
  bool (*matches)(const std::exception&);
  void (*raise)(const std::string&);
};

template <class Kind>
inline constexpr ErrorKind error_kind{
    [](const std::exception& error) { return dynamic_cast<const Kind*>(&error) != nullptr; },
    [](const std::string& message) { throw Kind(message); }};

/// The first stands for any that is not listed. `skel_code` has the same order.
inline constexpr std::array error_kinds{
    error_kind<Error>,         error_kind<ShapeError>,   error_kind<IndexError>,  error_kind<DeviceError>,
    error_kind<ArgumentError>, error_kind<CompileError>, error_kind<MemoryError>, error_kind<FileError>};

inline std::uint8_t kind_of(const std::exception& error) {
  std::size_t kind = error_kinds.size() - 1;
  while (kind > 0 && !error_kinds[kind].matches(error)) --kind;
  return static_cast<std::uint8_t>(kind);
}

}  // namespace skel::runtime

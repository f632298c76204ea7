#pragma once

#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Each other file here but harness.cpp defines the first two, for one parser.
namespace skel::fuzzing {

/// Inputs that the parser takes.
std::vector<std::string> seeds();

/// Catches only the errors that the parser promises.
void try_input(std::string_view input);

inline void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "it is not so that %s\n", what);
  std::abort();
}

inline std::span<const std::byte> bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

inline std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace skel::fuzzing

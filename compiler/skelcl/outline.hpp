#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace skelcl::detail {

/// What must be known of OpenCL C text in order to declare, before compiling it, the types that it counts on.
struct Outline {
  explicit Outline(std::string_view text);

  /// Every identifier outside comments.
  std::set<std::string, std::less<>> words;
  /// The words that follow `struct`.
  std::set<std::string, std::less<>> tags;
  /// For each word of a `typedef` at the top level, where the first such declaration ends.
  std::map<std::string, std::size_t, std::less<>> typedef_ends;
};

}  // namespace skelcl::detail

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/vocabulary.hpp"

namespace skel::test {

/// The C++ statements of one run of a program. Definitions that nothing needs are left out.
class Listing {
 public:
  std::string fresh_name();
  /// Gives the variable's name. `declaration` is its type.
  std::string define(std::string_view declaration, const std::string& value, std::string_view remark = "");
  /// Adds a statement that has an effect.
  void note(const std::string& statement);
  /// Lets go of every array but these, since what is held decides what is stored.
  void keep_only(std::span<const std::string> names);

  /// The statements between these two form a lambda, whose text the second gives.
  void begin_function() { blocks_.emplace_back(); }
  std::string end_function(std::string_view parameters, const std::string& result);
  bool is_in_function() const { return blocks_.size() > 1; }

  std::string text() const { return text_of(blocks_.front()); }

 private:
  struct Line {
    std::string text;
    std::string defines;
    std::vector<std::string> releases;
  };

  static std::string text_of(const std::vector<Line>& block);

  std::vector<std::vector<Line>> blocks_{1};
  std::vector<std::string> held_;
  int name_count_ = 0;
};

std::string_view cpp_name(ScalarType type);
/// A C++ expression of exactly that type and value.
std::string literal(ScalarType type, Bits value);
/// Puts `prefix` before each line.
std::string prefixed(std::string_view prefix, std::string_view lines);

}  // namespace skel::test

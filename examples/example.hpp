#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <skel/skel.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// What the self-checking examples share. Each runs on the default device, or the one that SKEL_DEVICE names.
namespace skel::examples {

/// Holds options of the form `--name N`, and at most one file.
class CommandLine {
 public:
  explicit CommandLine(std::span<char* const> words) : words_(words.begin(), words.end()) {}

  std::int64_t number(const std::string& name, std::int64_t usual, std::int64_t least = 1);
  /// Ask for it after the numbers.
  std::string file(std::string_view meaning, const std::string& usual);
  /// Throws the usage if any word has not been asked for.
  void finish() const;

 private:
  std::vector<std::string> words_;
  std::string usage_;
};

/// Prints a line of progress at once.
template <class... Values>
void say(fmt::format_string<Values...> format, Values&&... values) {
  fmt::print("{}\n", fmt::format(format, std::forward<Values>(values)...));
  std::fflush(stdout);
}

/// Both print what they checked, and end the program with status 1 if it is wrong.
void check(std::string_view claim, bool holds);
void check_near(std::string_view what, double found, double expected, double allowed_error);

}  // namespace skel::examples

/// Each example defines this. `main` calls it, and reports what it throws.
void run(skel::examples::CommandLine& line);

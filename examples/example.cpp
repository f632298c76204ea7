#include "examples/example.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <stdexcept>

namespace skel::examples {
namespace {

class UsageError : public std::runtime_error {
  using runtime_error::runtime_error;
};

}  // namespace

std::int64_t CommandLine::number(const std::string& name, std::int64_t usual, std::int64_t least) {
  usage_ += fmt::format(" [--{} {}]", name, usual);
  const auto option = std::ranges::find(words_, "--" + name);
  if (option == words_.end()) return usual;
  const std::string text = option + 1 == words_.end() ? "" : option[1];
  // So that no product of an option and a small number overflows.
  std::int32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least)
    throw UsageError(
        fmt::format("--{} takes a whole number from {} to {}, not \"{}\"", name, least, INT32_MAX, text));
  words_.erase(option, option + 2);
  return value;
}

std::string CommandLine::file(std::string_view meaning, const std::string& usual) {
  usage_ += fmt::format(" [{}]", meaning);
  if (words_.empty() || words_.front().starts_with('-')) return usual;
  std::string path = words_.front();
  words_.erase(words_.begin());
  return path;
}

void CommandLine::finish() const {
  if (!words_.empty())
    throw UsageError(fmt::format("the arguments are{}, not \"{}\"", usage_, words_.front()));
  say("on {} ({})", current_device().name(), current_device().description());
}

void check(std::string_view claim, bool holds) {
  if (!holds) throw std::runtime_error(fmt::format("WRONG: it is not so that {}", claim));
  say("ok: {}", claim);
}

void check_near(std::string_view what, double found, double expected, double allowed_error) {
  check(fmt::format("{}, {:.7g}, is within {:.2g} of {:.7g}", what, found, allowed_error, expected),
        std::abs(found - expected) <= allowed_error);
}

}  // namespace skel::examples

int main(int argc, char** argv) try {
  skel::examples::CommandLine line({argv + 1, argv + argc});
  run(line);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", std::filesystem::path(argv[0]).filename().c_str(), error.what());
  return dynamic_cast<const skel::examples::UsageError*>(&error) != nullptr ? 2 : 1;
}

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "test/random/program.hpp"
#include "test/random/venue.hpp"

namespace skel::test {

/// A program, and where it is to run.
struct Trial {
  Trial(std::uint64_t seed, Scale scale, std::string device_text, Setting how = Setting::Plain);
  Trial with(const Program& other) const;

  Program program;
  std::string device;
  Setting setting;
};

/// Runs the program on `reference` and on the device. If they disagree, or either throws, says what went
/// wrong.
std::optional<std::string> find_disagreement(const Trial& trial);

/// A C++ expression that repeats the trial through the public interface, and tells whether it passed. It
/// needs replay.hpp. Only `reference` runs the program to make it.
std::string cpp_expression(const Trial& trial);

/// A whole C++ program that evaluates such expressions, with `heading` as a comment.
std::string cpp_program(std::string_view heading, const std::vector<std::string>& expressions);

}  // namespace skel::test

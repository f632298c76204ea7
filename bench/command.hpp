#pragma once

#include <climits>
#include <cstdio>
#include <exception>
#include <functional>
#include <optional>
#include <span>

#include "runtime/support/parse.hpp"

namespace skel::bench {

using DeviceNames = std::span<const char* const>;

/// The command line of a program that takes a number and then devices.
struct Command {
  const char* name;
  const char* usage = "SHRINK DEVICE...";
  unsigned least = 1;
  unsigned most = UINT_MAX;
};

/// Gives the program's exit status: 2 for bad arguments, and 1 if `body` throws.
inline int run_command(const Command& command, int argc, const char* const* argv,
                       const std::function<void(unsigned, DeviceNames)>& body) {
  const std::optional<unsigned> number = argc > 2 ? runtime::parse_unsigned(argv[1]) : std::nullopt;
  if (!number || *number < command.least || *number > command.most) {
    std::fprintf(stderr, "usage: %s %s\n", command.name, command.usage);
    return 2;
  }
  try {
    body(*number, {argv + 2, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", command.name, error.what());
    return 1;
  }
}

}  // namespace skel::bench

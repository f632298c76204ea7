#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/jit/stage.hpp"

namespace skel::skelc {

/// The extents of each of a function's inputs.
using Shapes = std::vector<std::vector<std::int64_t>>;

struct Options {
  std::vector<std::string> files;
  /// For Clang.
  std::vector<std::string> flags;
  /// A compile_commands.json, or empty text.
  std::string database;
  /// From the most to the least demanding of each back end.
  std::vector<runtime::Target> targets;
  /// By function.
  std::multimap<std::string, Shapes> shapes;
  /// The path of the object and the header, without their extensions. It may be empty if something is
  /// printed.
  std::string output;
  /// An identifier, which comes before the functions' names.
  std::string library;
  std::string depfile;
  std::optional<jit::Stage> emit;
  bool explains = false;
  bool embeds = false;
};

/// Throws `ArgumentError`, or exits for `--help` and for options that it does not know.
Options parse_options(int argc, const char* const* argv);

}  // namespace skel::skelc

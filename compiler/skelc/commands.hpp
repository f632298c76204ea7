#pragma once

#include <clang/Tooling/CompilationDatabase.h>

#include <vector>

#include "compiler/skelc/options.hpp"

namespace skel::skelc {

/// How Clang is to parse each file: the flags of the options or of their database, and then skelc's own.
std::vector<clang::tooling::CompileCommand> commands_for(const Options& options);

}  // namespace skel::skelc

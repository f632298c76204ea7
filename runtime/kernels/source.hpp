#pragma once

#include <string>

#include "runtime/kernels/module.hpp"

namespace skel::runtime {

/// The same source in the form that every compiler is given: with a name, with no byte-order mark, and with
/// each `-D`, `-U` and `-I` joined to its value. Throws `CompileError` for what no compiler could be given.
Code tidy_source(Code code);

/// The contents of all files that tidy source may include, from beside it and from its `-I` folders.
std::string included_text(const Code& code);

/// The folder that holds the source's file.
std::string folder_of(const Code& code);

}  // namespace skel::runtime

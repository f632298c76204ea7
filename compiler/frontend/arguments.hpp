#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/kernels/module.hpp"

namespace skel::frontend {

/// A device that takes the text has its own `printf`, and judges options for itself.
enum class Purpose : std::uint8_t { Translate, Describe };

/// Clang's arguments for tidy source, but for the files. Throws `CompileError` for an unknown option.
std::vector<std::string> clang_arguments(const runtime::Code& code, Purpose purpose);

/// What goes between Clang's header and the user's text.
std::string prelude(Purpose purpose);

/// Whether the options allow approximate math functions.
bool relaxes_math(const runtime::Code& code);

}  // namespace skel::frontend

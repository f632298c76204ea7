#pragma once

#include <string>
#include <string_view>

#include "runtime/kernels/module.hpp"
#include "skel/runtime/program.hpp"

namespace skel::api {

/// `path` is empty for text that came from no file. Throws `CompileError` if there is no text, and
/// `DeviceError` for a kind that no back end runs.
runtime::Code make_code(std::string text, const std::string& path, ProgramKind kind,
                        std::string_view compiler_arguments);

/// Throws `FileError`.
std::string read_program(const std::string& path);

}  // namespace skel::api

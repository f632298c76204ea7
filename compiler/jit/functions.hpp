#pragma once

#include <string>

#include "compiler/frontend/frontend.hpp"

namespace skel::jit {

/// The function of that name in OpenCL C text. Equal texts give one object, which is never freed, so they
/// share their plans too. Throws `CompileError`.
const frontend::Function& compile_function(const runtime::Code& code, const std::string& name);

}  // namespace skel::jit

#pragma once

#include <optional>
#include <string>

namespace llvm {
class Function;
}

namespace skel::skelc {

/// If this is a function of <cmath>, or LLVM's form of one: the name of OpenCL's built-in that does its work.
std::optional<std::string> built_in_for(const llvm::Function& declaration);

/// Makes its callers call that built-in, which the front end defines for every device, and removes it.
void replace_with_built_in(llvm::Function& declaration, const std::string& name);

}  // namespace skel::skelc

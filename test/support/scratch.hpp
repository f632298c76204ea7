#pragma once

#include <string>

namespace skel::test {

/// A path in a folder that is this process's own, and is also its `SKEL_RUNTIME_DIR`.
std::string scratch_path(const std::string& name);
/// Gives the path.
std::string write_file(const std::string& name, const std::string& text);

}  // namespace skel::test

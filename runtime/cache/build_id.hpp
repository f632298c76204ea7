#pragma once

#include <string>

namespace skel::runtime {

/// Text that tells the library or program that is loaded at `address` from its other builds: the linker's
/// hash of its contents, which survives stripping and moving, or else its file's name, size and time.
std::string build_id_at(const void* address);

}  // namespace skel::runtime

#pragma once

#include <string>
#include <string_view>

#include "runtime/ipc/descriptor.hpp"

namespace skel::runtime::ipc {

/// Where a user's processes meet: `SKEL_RUNTIME_DIR`, else /tmp/skel-UID.
std::string runtime_folder();

/// Makes it if need be. Throws `FileError` unless it is this user's and closed to all others.
Descriptor open_runtime_folder();

/// Throws `FileError`, with `what` and the meaning of `errno`.
[[noreturn]] void fail_with_errno(std::string_view what);

}  // namespace skel::runtime::ipc

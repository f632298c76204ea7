#pragma once

#include <optional>
#include <string>

namespace skel::runtime::cuda {

/// The machine code that the driver would make of `ptx` for an architecture such as "sm_90", by way of the
/// disk cache. Nothing if that is off, if the driver does not offer its compiler, or if the code is not sound
/// PTX: the driver then has to load the code itself, and say what is wrong with it.
std::optional<std::string> cached_cubin(const std::string& ptx, const std::string& architecture);

}  // namespace skel::runtime::cuda

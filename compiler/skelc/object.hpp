#pragma once

#include <span>
#include <string>

#include "compiler/skelc/editions.hpp"

// The bytes of relocatable objects.
namespace skel::skelc {

/// The symbols of an export's C function, and of its `skel_export`.
std::string c_symbol(const std::string& library, const std::string& function);
std::string data_symbol(const std::string& library, const std::string& function);

/// Needs `ld`, to join the kernels.
std::string library_object(const std::string& library, std::span<const Compiled> functions);

/// One that gives the functions to the JIT as it is loaded.
std::string embedding_object(std::span<const DeviceFunction> functions);

}  // namespace skel::skelc

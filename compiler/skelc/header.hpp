#pragma once

#include <span>
#include <string>
#include <string_view>

#include "compiler/skelc/editions.hpp"

namespace skel::skelc {

/// skelc replaces no header that starts otherwise.
inline constexpr std::string_view header_banner = "/* Written by skelc. Do not edit. */\n";

/// Declares the functions for C and for C++.
std::string library_header(const std::string& library, std::span<const Compiled> functions);

}  // namespace skel::skelc

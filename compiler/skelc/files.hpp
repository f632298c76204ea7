#pragma once

#include <set>
#include <string>
#include <string_view>

// All of these throw `FileError`.
namespace skel::skelc {

std::string read_file(const std::string& path);

/// Makes its folder if need be. A reader sees the old file or the new one, whole.
void write_file(const std::string& path, std::string_view bytes);

/// A rule, as make and Ninja read them.
std::string dependency_rule(const std::string& output, const std::set<std::string>& inputs);

}  // namespace skel::skelc

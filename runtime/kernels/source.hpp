#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/kernels/module.hpp"

namespace skel::runtime {

/// The same source in the form that every compiler is given: with a name, with no byte-order mark, and with
/// each `-D`, `-U` and `-I` joined to its value. Throws `CompileError` for what no compiler could be given.
Code tidy_source(Code code);

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

struct IncludedFile {
  /// As the first directive that finds it has it.
  std::string name;
  std::string path;
  std::string text;
};

/// All files that tidy source may include, from beside it and from its `-I` folders, and their contents
/// alone.
std::vector<IncludedFile> included_files(const Code& code);
std::string included_text(const Code& code);

/// Whether it surely reads no file. Only then may the disk cache be asked by its text, since macros can hide
/// includes from `included_files`.
bool is_self_contained(const Code& code);

/// The folder that holds the source's file.
std::string folder_of(const Code& code);

}  // namespace skel::runtime

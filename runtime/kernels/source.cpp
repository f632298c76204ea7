#include "runtime/kernels/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "runtime/support/parse.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

namespace fs = std::filesystem;

bool takes_value(std::string_view option) {
  return option.starts_with("-D") || option.starts_with("-U") || option.starts_with("-I");
}

std::vector<std::string> join_values(std::span<const std::string> words) {
  std::vector<std::string> options;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string option(trimmed(words[i]));
    if (takes_value(option)) {
      std::string_view value = trimmed(std::string_view(option).substr(2));
      if (value.empty() && i + 1 < words.size()) value = trimmed(words[++i]);
      if (value.empty()) throw CompileError(fmt::format("the compiler option {} needs a value", option));
      option = option.substr(0, 2).append(value);
    }
    if (option.find_first_of(std::string_view("\r\n\0", 3)) != option.npos || option.ends_with('\\'))
      throw CompileError(
          fmt::format("the compiler option {} must be one line, with no \\ at its end", option));
    if (!option.empty()) options.push_back(std::move(option));
  }
  return options;
}

/// Reads no conditions and expands no macros, so it may find files that the compiler skips.
class IncludeScan {
 public:
  explicit IncludeScan(const Code& code) {
    for (const std::string& option : code.options)
      if (option.starts_with("-I")) folders_.emplace_back(option.substr(2));
    scan(code.text, folder_of(code));
  }

  std::vector<IncludedFile> finish() { return std::move(files_); }

 private:
  void scan(std::string_view text, const fs::path& folder) {
    constexpr std::string_view directive = "include";
    for (std::size_t at = 0; (at = text.find(directive, at)) != text.npos;) {
      at = text.find_first_not_of(" \t", at + directive.size());
      if (at == text.npos || (text[at] != '"' && text[at] != '<')) continue;
      const fs::path name = text.substr(at + 1, text.find_first_of("\">\n", at + 1) - at - 1);
      read(folder, name);
      for (const fs::path& other : folders_) read(other, name);
    }
  }

  void read(const fs::path& folder, const fs::path& name) {
    const fs::path path = folder / name;
    std::error_code absent;
    if (!fs::is_regular_file(path, absent) || !seen_.insert(fs::canonical(path, absent)).second) return;
    const std::string text = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
    files_.push_back({name, path, text});
    scan(text, path.parent_path());
  }

  std::vector<fs::path> folders_;
  std::set<fs::path> seen_;
  std::vector<IncludedFile> files_;
};

}  // namespace

Code tidy_source(Code code) {
  if (code.text.starts_with(byte_order_mark)) code.text.erase(0, byte_order_mark.size());
  if (code.file_name.empty()) code.file_name = "<source>";
  // Drivers would take the first for the end of the text.
  code.text.erase(code.text.find_last_not_of('\0') + 1);
  if (code.text.find('\0') != code.text.npos)
    throw CompileError(
        fmt::format("{} has a zero byte: source must be text in UTF-8, and a saved program needs its kind",
                    code.file_name));
  code.options = join_values(code.options);
  return code;
}

std::vector<IncludedFile> included_files(const Code& code) {
  if (code.text.find("include") == code.text.npos) return {};
  return IncludeScan(code).finish();
}

std::string included_text(const Code& code) {
  std::string text;
  for (const IncludedFile& file : included_files(code)) text.append(file.text).push_back('\0');
  return text;
}

bool is_self_contained(const Code& code) {
  const auto may_read = [](std::string_view text) {
    return text.find("include") != text.npos || text.find("#import") != text.npos;
  };
  return !may_read(code.text) && std::ranges::none_of(code.options, may_read);
}

std::string folder_of(const Code& code) {
  const fs::path folder = fs::path(code.file_name).parent_path();
  return folder.empty() ? "." : folder.string();
}

}  // namespace skel::runtime

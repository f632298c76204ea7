#include "SkelCL/layer/source.h"

#include <fmt/core.h>

#include <mutex>
#include <set>
#include <string_view>

#include "skel/error.hpp"

namespace skelcl {
namespace {

/// Other text will come before it, and there a compiler would reject the mark.
std::string without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return std::string(text.substr(text.starts_with(mark) ? mark.size() : 0));
}

struct Definitions {
  std::mutex mutex;
  /// A header's definitions arrive once for each file that includes it.
  std::set<std::string> seen;
  std::string text;
};

Definitions& definitions() {
  static Definitions& instance = *new Definitions;
  return instance;
}

}  // namespace

Source::Source(const char* text) : text_(without_byte_order_mark(text != nullptr ? text : "")) {}

Source::Source(const std::string& text) : text_(without_byte_order_mark(text)) {}

Source::Source(std::istream& stream) : Source((std::ostringstream() << stream.rdbuf()).str()) {
  if (text_.empty())
    throw skel::FileError("skelcl: the stream gave no source text; its file may be missing or empty");
}

void Source::append(const std::string& text) { text_ += '\n' + without_byte_order_mark(text); }

bool detail::add_common_definition(const std::string& text) {
  const std::lock_guard lock(definitions().mutex);
  if (definitions().seen.insert(text).second) definitions().text += text + '\n';
  return true;
}

bool detail::add_common_macro(const char* name, const std::string& value) {
  std::string line = fmt::format("#define {} ", name);
  for (const char next : value) line += next == '\n' || next == '\r' ? ' ' : next;
  // A backslash at its end would join the next line to it.
  return add_common_definition(line.ends_with('\\') ? line + "/**/" : line);
}

std::string detail::common_definitions() {
  const std::lock_guard lock(definitions().mutex);
  return definitions().text;
}

}  // namespace skelcl

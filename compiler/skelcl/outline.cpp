#include "compiler/skelcl/outline.hpp"

#include <algorithm>
#include <vector>

namespace skelcl::detail {
namespace {

bool is_in_word(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// The length of the word, comment or other character with which the text starts.
std::size_t token_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  return std::max<std::size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin(), 1);
}

}  // namespace

Outline::Outline(std::string_view text) {
  int depth = 0;
  std::string_view previous;
  std::vector<std::string_view> in_typedef;
  for (std::size_t end = 0; end < text.size();) {
    const std::string_view token = text.substr(end, token_length(text.substr(end)));
    end += token.size();
    if (token == "{" || token == "}") {
      depth += token == "{" ? 1 : -1;
      previous = token;
    } else if (token == ";" && depth == 0) {
      for (const std::string_view word : in_typedef) typedef_ends.emplace(word, end);
      in_typedef.clear();
    } else if (is_in_word(token.front())) {
      words.emplace(token);
      if (previous == "struct")
        tags.emplace(token);
      else if (depth == 0 && (token == "typedef" || !in_typedef.empty()))
        in_typedef.push_back(token);
      previous = token;
    }
  }
}

}  // namespace skelcl::detail

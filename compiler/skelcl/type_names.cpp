#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string_view>
#include <vector>

#include "SkelCL/layer/elements.h"

namespace skelcl::detail {

std::string unqualified_name(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  std::string name;
  // For each open bracket, where the name now being read began. A scope may itself have brackets, as in
  // `f(int)::Cell`.
  std::vector<std::size_t> starts{0};
  for (std::string_view rest = demangled ? demangled.get() : type.name(); !rest.empty();
       rest.remove_prefix(1)) {
    if (rest.starts_with("::")) {
      name.resize(starts.back());
      rest.remove_prefix(1);
      continue;
    }
    const char next = rest.front();
    name += next;
    if (next == '<' || next == '(')
      starts.push_back(name.size());
    else if ((next == '>' || next == ')') && starts.size() > 1)
      starts.pop_back();
    else if (name.ends_with(", "))
      starts.back() = name.size();
  }
  return name;
}

}  // namespace skelcl::detail

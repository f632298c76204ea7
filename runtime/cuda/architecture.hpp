#pragma once

#include <string_view>

#include "runtime/support/parse.hpp"

namespace skel::runtime::cuda {

/// 90 for "sm_90", and 0 for text of another form.
inline unsigned sm_number(std::string_view architecture) {
  constexpr std::string_view prefix = "sm_";
  return architecture.starts_with(prefix) ? parse_unsigned(architecture.substr(prefix.size())).value_or(0)
                                          : 0;
}

}  // namespace skel::runtime::cuda

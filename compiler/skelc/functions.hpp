#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "compiler/skelc/program.hpp"

namespace skel::skelc {

/// A `SKEL_FUNCTION` that takes and gives numbers, so that a skeleton can have it.
struct DeviceFunction {
  std::string symbol;
  Place place;
  /// Whether another object can name it.
  bool is_visible;
  /// As `api::save_callee` gives it.
  std::vector<std::byte> callee;
};

/// Checks every `SKEL_FUNCTION`, and turns those of numbers into work-item code. Throws `Reported`.
std::vector<DeviceFunction> translate_functions(const llvm::Module& module);

}  // namespace skel::skelc

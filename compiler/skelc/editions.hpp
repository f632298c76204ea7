#pragma once

#include <string>
#include <vector>

#include "compiler/skelc/examples.hpp"

namespace skel::skelc {

/// All that an object holds for one exported function.
struct Compiled {
  runtime::exports::Interface interface;
  /// One for each of the interface's targets.
  std::vector<runtime::exports::Edition> editions;
  /// Relocatable objects, which define the CPU's kernels.
  std::vector<std::string> native_code;
};

/// For each target: the JIT's own plans for as many of the examples as a budget allows, and then general
/// ones.
Compiled compile_export(const Driver& driver, const Export& function, const Examples& examples,
                        const Options& options);

}  // namespace skel::skelc

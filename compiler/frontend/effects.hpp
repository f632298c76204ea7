#pragma once

#include "compiler/frontend/frontend.hpp"

namespace llvm {
class Function;
}

namespace skel::frontend {

/// What a flat function does.
struct Summary {
  Effects effects;
  /// By parameter.
  std::vector<bool> is_written;
  /// Whether it asks for more than its place in the whole grid.
  bool asks_about_group = false;
  bool has_fences = false;
  bool has_loops = false;
  int cost = 0;
};

Summary summarize(const llvm::Function& function);

}  // namespace skel::frontend

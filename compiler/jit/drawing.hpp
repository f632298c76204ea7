#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "compiler/jit/pipeline.hpp"

namespace skel::jit {

/// Plans in Graphviz's DOT language: a box for each kernel, between the arrays that it reads and writes.
class Drawing {
 public:
  void add_plan(const Scheduled& scheduled, std::string_view device);
  /// For what has no plan of one device.
  void add_note(std::string_view text);

  std::string text() const {
    return "digraph plan {\n  node [fontname=monospace fontsize=10]\n" + body_ + "}\n";
  }

 private:
  std::string body_;
  std::size_t parts_ = 0;
};

}  // namespace skel::jit

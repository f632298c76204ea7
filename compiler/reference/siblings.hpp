#pragma once

#include <utility>
#include <vector>

#include "compiler/reference/outline.hpp"
#include "compiler/reference/values.hpp"

namespace skel::reference {

/// Newly allocated contents for each of a node's siblings, and the means to fill them.
class Siblings {
 public:
  struct Sibling {
    const graph::Node* node;
    Writer writer;
  };

  /// The writers take the axes of `last` last.
  Siblings(const Outline& outline, const graph::Node& node, graph::AxisSet last) {
    const NodeList nodes = outline.siblings(node);
    contents_.reserve(nodes.size());  // Writers point into it.
    for (const graph::Node* sibling : nodes)
      siblings_.push_back({sibling, Writer(contents_.emplace_back(Contents::allocate(*sibling)), last)});
  }
  Siblings(const Siblings&) = delete;
  Siblings& operator=(const Siblings&) = delete;

  auto begin() { return siblings_.begin(); }
  auto end() { return siblings_.end(); }

  std::vector<Contents> finish() { return std::move(contents_); }

 private:
  std::vector<Contents> contents_;
  std::vector<Sibling> siblings_;
};

}  // namespace skel::reference

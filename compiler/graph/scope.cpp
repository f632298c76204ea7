#include "compiler/graph/scope.hpp"

#include <fmt/core.h>

#include <limits>

namespace skel::graph {
namespace {

constexpr int level_limit = std::numeric_limits<ScopeSet>::digits;

thread_local std::uint8_t open_scopes = 0;

}  // namespace

Scope::Scope() : level_(open_scopes) {
  if (level_ == level_limit)
    throw Error(fmt::format("loops in a user function nest at most {} deep", level_limit));
  ++open_scopes;
}

Scope::~Scope() { --open_scopes; }

Handle Scope::variable(ScalarType type, int number, runtime::Device& device) const {
  Handle node = make_node(Kind::Variable, type, {}, device);
  node->component = static_cast<std::uint8_t>(number);
  node->scope = level_;
  node->free_scopes = static_cast<ScopeSet>(1 << level_);
  return node;
}

bool Scope::is_in_reach(const Node& node) { return node.free_scopes >> open_scopes == 0; }

}  // namespace skel::graph

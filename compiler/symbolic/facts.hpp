#pragma once

#include <set>
#include <span>
#include <vector>

#include "compiler/symbolic/expr.hpp"

namespace skel::symbolic {

/// How much the compiler may learn about a plan's parameters.
enum class Knowledge : std::uint8_t {
  All,
  /// Guesses have failed for this graph before, so it makes no more.
  NoGuesses,
  /// Every class is unknown: the plan must serve all parameters.
  None,
};

/// The compiler's only way to ask about the values of parameters. Each answer that it acts on becomes a guard
/// of the plan, so a cached plan is reused exactly where its reasoning holds. Conditions are 1 or 0.
class Facts {
 public:
  explicit Facts(Knowledge knowledge) : knowledge_(knowledge) {}

  Knowledge knowledge() const { return knowledge_; }

  /// Whether the code may rely on the condition. No is always safe, and is the answer when it is unknown.
  bool holds(Expr condition);
  /// For a choice between two ways that are both right. When it is unknown, the example's values decide.
  bool prefers(Expr condition);
  /// As `holds`, but for a coincidence that is probably by design, such as two equal scalars. A plan made
  /// without it also serves where it holds.
  bool guesses(Expr condition);
  bool are_equal(std::span<const Expr> a, std::span<const Expr> b);

  const std::set<Expr>& classes() const { return classes_; }
  /// The classes, and then the guesses.
  std::vector<Expr> conditions() const;

 private:
  Knowledge knowledge_;
  std::set<Expr> classes_;
  std::set<Expr> guesses_;
};

}  // namespace skel::symbolic

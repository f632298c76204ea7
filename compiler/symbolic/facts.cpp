#include "compiler/symbolic/facts.hpp"

namespace skel::symbolic {

bool Facts::holds(Expr condition) {
  return (condition.is_constant() || knowledge_ != Knowledge::None) && prefers(condition);
}

bool Facts::prefers(Expr condition) {
  const bool answer = condition.hint() != 0;
  if (!condition.is_constant() && knowledge_ != Knowledge::None)
    classes_.insert(answer ? condition : equal(condition, 0));
  return answer;
}

bool Facts::guesses(Expr condition) {
  if (condition.hint() == 0) return false;
  if (condition.is_constant()) return true;
  if (knowledge_ != Knowledge::All) return false;
  guesses_.insert(condition);
  return true;
}

bool Facts::are_equal(std::span<const Expr> a, std::span<const Expr> b) {
  if (a.size() != b.size()) return false;
  Expr all = 1;
  for (std::size_t i = 0; i < a.size(); ++i) all *= equal(a[i], b[i]);
  return holds(all);
}

std::vector<Expr> Facts::conditions() const {
  std::vector<Expr> all(classes_.begin(), classes_.end());
  all.insert(all.end(), guesses_.begin(), guesses_.end());
  return all;
}

}  // namespace skel::symbolic

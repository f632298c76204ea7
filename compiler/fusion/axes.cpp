#include "compiler/fusion/axes.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "compiler/symbolic/analysis.hpp"

namespace skel::fusion {
namespace {

using symbolic::Substitution;

/// The axis along which most of the kernel's accesses are consecutive. Ties go to the innermost.
int consecutive_axis(const Kernel& kernel) {
  std::vector<int> votes(kernel.axes.size());
  const auto vote = [&](Expr index) {
    std::vector<std::optional<Expr>> strides(votes.size());
    for (std::size_t axis = 0; axis < votes.size(); ++axis) strides[axis] = stride(index, axis);
    // A broadcast array is small, and is read from the cache in any order.
    const int weight = std::ranges::count(strides, Expr(0)) == 0 ? 16 : 1;
    for (std::size_t axis = 0; axis < votes.size(); ++axis)
      if (strides[axis] == Expr(1) || strides[axis] == Expr(-1)) votes[axis] += weight;
  };
  bool gathers = false;
  for (const TermId id : body_terms(kernel, Reach::Ever)) {
    if (kernel[id].kind == TermKind::Load) vote(kernel[id].index);
    gathers |= kernel[id].kind == TermKind::Position;
  }
  // A gather's order is unknown, but likeliest the program's own. That outweighs only broadcast arrays.
  if (gathers) votes.back() += 8;
  for (const Store& store : kernel.stores) vote(store.index);
  return static_cast<int>(votes.rend() - std::max_element(votes.rbegin(), votes.rend()) - 1);
}

void order_for_reduction(Kernel& kernel, symbolic::Algebra& algebra) {
  const int innermost = consecutive_axis(kernel);
  kernel.reduces_along_memory = kernel.axes[innermost].is_reduced;
  std::vector<int> order(kernel.axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](int axis) { return std::pair(kernel.axes[axis].is_reduced, axis == innermost); });
  std::vector<Expr> renamed(order.size());
  std::vector<Axis> axes;
  for (const int axis : order) {
    renamed[axis] = algebra.variable(std::ssize(axes));
    axes.push_back(kernel.axes[axis]);
  }
  kernel.axes = std::move(axes);
  transform_expressions(kernel, Substitution::of_variables(std::move(renamed)));
}

/// The condition under which `outer` and the next axis appear only as `outer * extent + next`.
Expr merge_condition(Kernel& kernel, int outer) {
  std::set<Expr> expressions;
  transform_expressions(kernel, [&](Expr expr) {
    if (expressions.insert(expr).second)
      for (const symbolic::Atom* atom : atoms_of(expr))
        if (atom->kind != symbolic::AtomKind::Datum) expressions.insert(atom->a);
    return expr;
  });
  std::set<Expr> conditions;
  for (const Expr expr : expressions) {
    std::array<Expr, 2> strides;
    for (const symbolic::VaryingTerm& term : separate(expr).terms) {
      for (const symbolic::Atom* factor : term.factors) {
        for (const int side : {0, 1}) {
          if (factor->kind != symbolic::AtomKind::Variable || factor->a != outer + side) continue;
          if (term.factors.size() > 1) return 0;
          strides[side] = term.coefficient;
        }
      }
    }
    if ((strides[0] == 0) != (strides[1] == 0)) return 0;
    conditions.insert(equal(strides[0], strides[1] * kernel.axes[outer + 1].extent));
  }
  return product(std::vector(conditions.begin(), conditions.end()));
}

void merge(Kernel& kernel, int outer, symbolic::Algebra& algebra) {
  std::vector<Expr> renamed(kernel.axes.size());
  for (int axis = 0; axis < std::ssize(renamed); ++axis)
    if (axis != outer) renamed[axis] = algebra.variable(axis < outer ? axis : axis - 1);
  transform_expressions(kernel, Substitution::of_variables(std::move(renamed)));
  kernel.axes[outer + 1].extent *= kernel.axes[outer].extent;
  kernel.axes.erase(kernel.axes.begin() + outer);
}

}  // namespace

void arrange_axes(Kernel& kernel, symbolic::Algebra& algebra, symbolic::Facts& facts) {
  for (Term& term : kernel.terms) term.positions.clear();
  if (!kernel.reductions.empty()) order_for_reduction(kernel, algebra);
  for (int outer = static_cast<int>(kernel.axes.size()) - 2; outer >= 0; --outer) {
    if (kernel.axes[outer].is_reduced != kernel.axes[outer + 1].is_reduced) continue;
    if (facts.holds(merge_condition(kernel, outer))) merge(kernel, outer, algebra);
  }
}

}  // namespace skel::fusion

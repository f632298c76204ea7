#include "compiler/fusion/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace skel::fusion {
namespace {

bool is_reached(const Term& term, std::size_t operand, Reach reach) {
  if (term.kind == TermKind::Apply || reach == Reach::Ever) return true;
  if (term.kind == TermKind::Replace && operand == 1) return true;
  return reach == Reach::Usually && term.is_usual && operand == 0;
}

std::string to_string(const Term& term) {
  const std::string index = symbolic::to_string(term.index);
  std::string operands;
  for (const TermId operand : term.operands)
    operands += fmt::format("{}t{}", operands.empty() ? "" : ", ", index_of(operand));
  switch (term.kind) {
    case TermKind::Load: return fmt::format("load %{}[{}]", index_of(term.array), index);
    case TermKind::Scalar: return "scalar " + index;
    case TermKind::Index: return "index " + index;
    case TermKind::Result: return "result " + index;
    case TermKind::Apply:
      return fmt::format("{} {}{}", info(term.op).name, operands, term.math == Math::fast ? " fast" : "");
    case TermKind::Choose:
    case TermKind::Replace: break;
  }
  std::string text = (term.kind == TermKind::Choose ? "choose " : "replace ") + operands;
  for (const auto& [position, limit] : term.bounds)
    text += fmt::format(" if 0 <= {} < {}", symbolic::to_string(position), symbolic::to_string(limit));
  return text;
}

std::string to_string(const Store& store) {
  return fmt::format("  store %{}[{}] = t{}\n", index_of(store.array), symbolic::to_string(store.index),
                     index_of(store.value));
}

}  // namespace

std::vector<Expr> Kernel::extents() const {
  std::vector<Expr> all(axes.size());
  std::ranges::transform(axes, all.begin(), &Axis::extent);
  return all;
}

std::vector<Expr> Kernel::extents(bool reduced) const {
  std::vector<Expr> chosen;
  for (const Axis& axis : axes)
    if (axis.is_reduced == reduced) chosen.push_back(axis.extent);
  return chosen;
}

int Kernel::work() const {
  int total = static_cast<int>(stores.size() + reductions.size());
  for (const TermId id : body_terms(*this, Reach::Ever)) {
    const Term& term = (*this)[id];
    if (term.kind != TermKind::Scalar) total += term.kind == TermKind::Apply ? info(term.op).cost : 1;
  }
  return total;
}

void transform_expressions(Kernel& kernel, const std::function<Expr(Expr)>& change) {
  for (Term& term : kernel.terms) {
    term.index = change(term.index);
    for (Bound& bound : term.bounds) bound.position = change(bound.position);
  }
  for (Store& store : kernel.stores) store.index = change(store.index);
  for (Reduction& reduction : kernel.reductions) reduction.position = change(reduction.position);
  for (Store& store : kernel.results) store.index = change(store.index);
}

std::vector<TermId> body_terms(const Kernel& kernel, Reach reach) {
  std::vector<bool> is_needed(kernel.terms.size());
  for (const Store& store : kernel.stores) is_needed[index_of(store.value)] = true;
  for (const Reduction& reduction : kernel.reductions) is_needed[index_of(reduction.value)] = true;
  std::vector<TermId> needed;
  for (std::size_t i = kernel.terms.size(); i-- > 0;) {
    if (!is_needed[i]) continue;
    needed.push_back(static_cast<TermId>(i));
    const Term& term = kernel.terms[i];
    for (std::size_t k = 0; k < term.operands.size(); ++k)
      if (is_reached(term, k, reach)) is_needed[index_of(term.operands[k])] = true;
  }
  return {needed.rbegin(), needed.rend()};
}

std::string to_string(const Kernel& kernel) {
  std::string text = fmt::format("kernel {}\n", kernel.name);
  for (int i = 0; const Axis& axis : kernel.axes) {
    text += fmt::format("  {} i{} < {}\n", axis.is_reduced ? "reduced" : "parallel", i++,
                        symbolic::to_string(axis.extent));
  }
  for (int i = 0; const Term& term : kernel.terms)
    text += fmt::format("  t{}: {} = {}\n", i++, name_of(term.type), to_string(term));
  for (const Store& store : kernel.stores) text += to_string(store);
  for (int i = 0; const Reduction& reduction : kernel.reductions) {
    text += fmt::format("  reduction {} = {} t{}\n", i++, program::name_of(reduction.reducer),
                        index_of(reduction.value));
  }
  for (const Store& store : kernel.results) text += to_string(store);
  return text;
}

}  // namespace skel::fusion

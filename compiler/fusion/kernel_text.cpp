#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "compiler/fusion/chain.hpp"
#include "compiler/fusion/kernel.hpp"
#include "compiler/graph/callee.hpp"

namespace skel::fusion {
namespace {

std::string list(std::span<const TermId> ids) {
  std::string text;
  for (const TermId id : ids) text += fmt::format("{}t{}", text.empty() ? "" : ", ", index_of(id));
  return text;
}

std::string to_string(const Reduction& reduction) {
  std::string text = fmt::format("{} {}", program::name_of(reduction.reducer), list(reduction.values));
  if (const Combiner& combiner = reduction.combiner; !combiner.combined.empty())
    text += fmt::format(" from {} by ({}; {}) -> {}", list(combiner.identities), list(combiner.earlier),
                        list(combiner.later), list(combiner.combined));
  return reduction.phase == 0 ? text : fmt::format("{} in phase {}", text, reduction.phase);
}

std::string to_string(const Kernel& kernel, const Term& term) {
  const std::string index = symbolic::to_string(term.index);
  const std::string operands = list(term.operands);
  const std::string component = term.component == 0 ? "" : fmt::format(", value {}", term.component);
  switch (term.kind) {
    case TermKind::Load: return fmt::format("load %{}[{}]", index_of(term.array), index);
    case TermKind::Scalar: return "scalar " + index;
    case TermKind::Index: return "index " + index;
    case TermKind::Result: return "result " + index + component;
    case TermKind::Position: return fmt::format("position {} below {}", operands, index);
    case TermKind::Variable: return "variable";
    case TermKind::Loop: return "loop " + operands + component;
    case TermKind::Call: return fmt::format("call {} {}{}", term.callee->name, operands, component);
    case TermKind::Whole: return fmt::format("all of %{}", index_of(term.array));
    case TermKind::Fold: {
      const Fold& fold = kernel.folds[term.index.constant_term()];
      return fmt::format("fold t{} < {}: {}{}", index_of(fold.counter), symbolic::to_string(fold.length),
                         to_string(fold.reduction), component);
    }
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

std::string to_string(const Scatter& scatter) {
  return fmt::format("  scatter %{}[t{} < {}][{}] by {} t{}\n", index_of(scatter.array),
                     index_of(scatter.row), symbolic::to_string(scatter.rows),
                     symbolic::to_string(scatter.column), program::name_of(scatter.reducer),
                     index_of(scatter.value));
}

/// In the letters that all targets allow, and short enough for drivers that name files after kernels.
std::string as_identifier(std::string_view name) {
  constexpr std::size_t longest = 24;
  constexpr std::string_view allowed = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  std::string text(name.substr(0, longest));
  std::ranges::replace_if(text, [&](char letter) { return allowed.find(letter) == allowed.npos; }, '_');
  return text;
}

}  // namespace

std::string kernel_name(const Kernel& kernel) {
  constexpr std::size_t operations_in_name = 4;
  constexpr std::array form_names{"map", "scatter", "map", "rows", "scan", "sort", "chain"};
  struct Operation {
    std::string name;
    int cost;
  };
  std::vector<Operation> operations;
  for (const Kernel* part : kernel.parts()) {
    for (const Term& term : part->terms) {
      if ((term.kind != TermKind::Apply && term.kind != TermKind::Call) || term.checks_indices) continue;
      // The user's own names say the most.
      const Operation found =
          term.kind == TermKind::Call
              ? Operation{as_identifier(term.callee->name), std::numeric_limits<int>::max()}
              : Operation{std::string(info(term.op).name), info(term.op).cost};
      if (std::ranges::count(operations, found.name, &Operation::name) == 0) operations.push_back(found);
    }
  }
  std::ranges::stable_sort(operations, std::greater(), &Operation::cost);
  operations.resize(std::min(operations.size(), operations_in_name));
  const auto own = std::ranges::find(kernel.reductions, false, &Reduction::checks_indices);
  std::string text(kernel.form == Form::Reduce && own != kernel.reductions.end()
                       ? program::name_of(own->reducer)
                       : form_names[index_of(kernel.form)]);
  for (const Operation& operation : operations) (text += '_') += operation.name;
  return text;
}

std::string to_string(const Kernel& kernel) {
  const bool keeps_extent = kernel.form == Form::Scan || kernel.form == Form::Sort;
  const char* inner_role = !keeps_extent ? "reduced" : kernel.form == Form::Scan ? "scanned" : "sorted";
  std::string text = fmt::format("kernel {}\n", kernel.name);
  for (int i = 0; const Axis& axis : kernel.axes) {
    text += fmt::format("  {} i{} < {}\n", axis.is_reduced ? inner_role : "parallel", i++,
                        symbolic::to_string(axis.extent));
  }
  for (int i = 0; const Term& term : kernel.terms)
    text += fmt::format("  t{}: {} = {}\n", i++, name_of(term.type), to_string(kernel, term));
  for (const Store& store : kernel.stores) text += to_string(store);
  for (const Scatter& scatter : kernel.scatters) text += to_string(scatter);
  for (int i = 0; const Reduction& reduction : kernel.reductions)
    text += fmt::format("  reduction {} = {}\n", i++, to_string(reduction));
  for (const Store& store : kernel.results) text += to_string(store);
  return kernel.chain ? text + to_string(*kernel.chain) : text;
}

}  // namespace skel::fusion

#include "runtime/plan/validate.hpp"

#include <algorithm>

#include "skel/shape.hpp"

namespace skel::runtime {
namespace {

/// Bounds the counts that running a plan allocates for, and that its own size does not bound.
constexpr std::uint32_t most_entries = 1U << 24;

/// Whether a part of the plan refers only to things that the plan has.
class IsSound {
 public:
  explicit IsSound(const Plan& plan) : plan_(plan) {}

  bool operator()(ValueId id) const { return index_of(id) < plan_.formulas.value_count(); }
  bool operator()(Slot slot) const { return index_of(slot) < plan_.slot_count; }
  bool operator()(const Guard& guard) const { return (*this)(guard.condition); }
  bool operator()(const ArraySpec& array) const {
    return index_of(array.type) < detail::scalar_types.size() && array.extents.size() <= max_rank &&
           (*this)(array.extents);
  }
  bool operator()(const KernelImage& kernel) const {
    return kernel.group_size > 0 &&
           std::uint64_t{kernel.buffer_count} + kernel.value_count <= most_kernel_arguments;
  }

  bool operator()(const Step& step) const { return std::visit(*this, step); }
  bool operator()(const Allocate& step) const {
    return (*this)(step.slot) && (*this)(step.bytes) &&
           std::ranges::all_of(step.donors, [&](Slot slot) { return index_of(slot) < plan_.inputs.size(); });
  }
  bool operator()(const BindTickets& step) const { return (*this)(step.slot); }
  bool operator()(const Clear& step) const { return (*this)(step.slot); }
  bool operator()(const Release& step) const { return (*this)(step.slot); }
  bool operator()(const Launch& step) const {
    if (index_of(step.kernel) >= plan_.kernels.size()) return false;
    const KernelImage& kernel = plan_.kernels[index_of(step.kernel)];
    return step.buffers.size() == kernel.buffer_count && step.values.size() == kernel.value_count &&
           (*this)(step.groups) && (*this)(step.buffers) && (*this)(step.values);
  }

  template <class T>
  bool operator()(const std::vector<T>& parts) const {
    return std::ranges::all_of(parts, *this);
  }

 private:
  const Plan& plan_;
};

bool are_in_order(const Formulas& formulas) {
  std::size_t known = formulas.parameter_count + formulas.constants.size();
  for (const auto [op, a, b] : formulas.code) {
    if (op > FormulaOp::Reciprocal || index_of(a) >= known || index_of(b) >= known) return false;
    ++known;
  }
  return true;
}

}  // namespace

std::optional<std::string_view> find_defect(const Plan& plan) {
  const IsSound is_sound(plan);
  if (plan.backend > Backend::Reference) return "its back end is unknown";
  if (plan.formulas.parameter_count > most_entries) return "it has too many parameters";
  if (plan.slot_count > most_entries) return "it has too many slots";
  if (plan.slot_count < plan.inputs.size() + plan.outputs.size()) return "it has fewer slots than arrays";
  if (!are_in_order(plan.formulas)) return "a formula is unknown or reads a later value";
  if (!is_sound(plan.guards)) return "a guard names no value";
  if (!is_sound(plan.inputs) || !is_sound(plan.outputs)) return "an array has a bad type or bad extents";
  if (!is_sound(plan.kernels)) return "a kernel has no lanes or too many arguments";
  if (!is_sound(plan.steps)) return "a step does not fit the plan's slots, values or kernels";
  return std::nullopt;
}

}  // namespace skel::runtime

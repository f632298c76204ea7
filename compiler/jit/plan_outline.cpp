#include "compiler/jit/plan_outline.hpp"

#include "runtime/plan/fields.hpp"
#include "runtime/plan/validate.hpp"

template <>
constexpr std::tuple skel::runtime::fields<skel::jit::PlanOutline>{
    &jit::PlanOutline::plan, &jit::PlanOutline::digests, &jit::PlanOutline::first_guess};

namespace skel::jit {
namespace {

/// Only the build that wrote one reads it, so the version never changes.
constexpr runtime::RecordFormat format{.magic = "SKELLINE", .version = 1, .noun = "cached plan"};

}  // namespace

std::string save_outline(const PlanOutline& outline) { return runtime::save_record_as_text(format, outline); }

PlanOutline load_outline(std::string_view bytes) {
  auto outline = runtime::load_record<PlanOutline>(format, std::as_bytes(std::span(bytes)));
  if (const auto defect = find_defect(outline.plan)) format.reject(*defect);
  if (outline.digests.size() != outline.plan.kernels.size()) format.reject("its kernels lack their digests");
  return outline;
}

}  // namespace skel::jit

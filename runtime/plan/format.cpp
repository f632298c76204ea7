#include "runtime/plan/format.hpp"

#include "runtime/plan/validate.hpp"
#include "runtime/support/records.hpp"

namespace skel::runtime {

// Any change here needs a new format version.
template <>
constexpr std::tuple fields<Formula>{&Formula::op, &Formula::a, &Formula::b};
template <>
constexpr std::tuple fields<Formulas>{&Formulas::parameter_count, &Formulas::constants, &Formulas::code};
template <>
constexpr std::tuple fields<Guard>{&Guard::condition, &Guard::text};
template <>
constexpr std::tuple fields<ArraySpec>{&ArraySpec::type, &ArraySpec::extents};
template <>
constexpr std::tuple fields<KernelImage>{&KernelImage::name, &KernelImage::code, &KernelImage::buffer_count,
                                         &KernelImage::value_count, &KernelImage::group_size};
template <>
constexpr std::tuple fields<Allocate>{&Allocate::slot, &Allocate::bytes, &Allocate::donors};
template <>
constexpr std::tuple fields<BindTickets>{&BindTickets::slot};
template <>
constexpr std::tuple fields<Launch>{&Launch::kernel, &Launch::groups, &Launch::buffers, &Launch::values};
template <>
constexpr std::tuple fields<Release>{&Release::slot};
template <>
constexpr std::tuple fields<Clear>{&Clear::slot};
template <>
constexpr std::tuple fields<Plan>{&Plan::backend, &Plan::formulas,   &Plan::guards,  &Plan::inputs,
                                  &Plan::outputs, &Plan::slot_count, &Plan::kernels, &Plan::steps};

namespace {

constexpr RecordFormat format{.magic = "SKELPLAN", .version = plan_format_version, .noun = "plan"};

}  // namespace

std::vector<std::byte> save_plan(const Plan& plan) { return save_record(format, plan); }

Plan load_plan(std::span<const std::byte> bytes) {
  Plan plan = load_record<Plan>(format, bytes);
  if (const auto defect = find_defect(plan)) format.reject(*defect);
  return plan;
}

}  // namespace skel::runtime

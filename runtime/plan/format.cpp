#include "runtime/plan/format.hpp"

#include <fmt/core.h>

#include "runtime/plan/fields.hpp"
#include "runtime/plan/validate.hpp"

namespace skel::runtime {
namespace {

constexpr RecordFormat format{.magic = "SKELPLAN", .version = plan_format_version, .noun = "plan"};

}  // namespace

std::vector<std::byte> save_plan(const Plan& plan) { return save_record(format, plan); }

Plan load_plan(std::span<const std::byte> bytes) {
  if (bytes.size() > largest_plan_bytes)
    format.reject(fmt::format("it has {} bytes, and the limit is {}", bytes.size(), largest_plan_bytes));
  Plan plan = load_record<Plan>(format, bytes);
  if (const auto defect = find_defect(plan)) format.reject(*defect);
  return plan;
}

}  // namespace skel::runtime

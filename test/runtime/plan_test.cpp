#include "runtime/plan/format.hpp"
#include "runtime/plan/validate.hpp"
#include "test/runtime/example_plan.hpp"
#include "test/runtime/outcomes.hpp"

namespace skel::test {
namespace {

using namespace runtime;

testing::AssertionResult is_refused(std::span<const std::byte> bytes, std::string_view reason) {
  return fails_with<FileError>(reason, [&] { load_plan(bytes); });
}

TEST(PlanFormat, KeepsEveryField) {
  Plan original = example_plan(Backend::OpenCl);
  original.kernels[0].group_size = 64;
  original.kernels[0].code += std::string("\0\xff", 2);
  const Plan plan = load_plan(save_plan(original));
  EXPECT_EQ(save_plan(plan), save_plan(original));

  EXPECT_EQ(plan.backend, Backend::OpenCl);
  EXPECT_EQ(plan.formulas.constants, original.formulas.constants);
  EXPECT_EQ(plan.formulas.code.at(1).op, FormulaOp::Less);
  EXPECT_EQ(plan.guards.at(0).text, original.guards[0].text);
  EXPECT_EQ(plan.outputs.at(0).type, ScalarType::I64);
  EXPECT_EQ(plan.kernels.at(0).code, original.kernels[0].code);
  EXPECT_EQ(plan.kernels.at(0).group_size, 64);
  EXPECT_EQ(std::get<Allocate>(plan.steps.at(2)).donors, std::vector{Slot{0}});
  EXPECT_EQ(std::get<BindTickets>(plan.steps.at(3)).slot, Slot{3});
  EXPECT_EQ(std::get<Release>(plan.steps.at(5)).slot, Slot{2});
}

TEST(PlanFormat, RefusesEveryCutOffCopy) {
  const std::vector<std::byte> bytes = save_plan(example_plan());
  for (std::size_t length = 0; length < bytes.size(); ++length)
    ASSERT_TRUE(is_refused(std::span(bytes).first(length), "cut off")) << length;
}

TEST(PlanFormat, RefusesEveryFlippedBit) {
  std::vector<std::byte> bytes = save_plan(example_plan());
  constexpr std::size_t checksum_offset = 20;
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    const std::byte mask = std::byte{1} << bit % 8;
    bytes[bit / 8] ^= mask;
    ASSERT_TRUE(is_refused(bytes, bit / 8 < checksum_offset ? "cannot load the plan" : "damaged")) << bit;
    bytes[bit / 8] ^= mask;
  }
}

TEST(PlanFormat, NamesOtherFilesNewerVersionsAndExtraBytes) {
  EXPECT_TRUE(is_refused(std::as_bytes(std::span("\x89PNG")), "not a skel plan"));
  std::vector<std::byte> bytes = save_plan(example_plan());
  bytes.emplace_back();
  EXPECT_TRUE(is_refused(bytes, "damaged"));
  constexpr std::size_t version_offset = 8;
  bytes[version_offset] = std::byte{plan_format_version + 1};
  EXPECT_TRUE(is_refused(bytes, "newer than this skel's"));
}

Launch& first_launch(Plan& plan) { return std::get<Launch>(plan.steps[1]); }

TEST(PlanValidation, LoadingFindsEachDefect) {
  ASSERT_FALSE(find_defect(example_plan()));
  constexpr ValueId no_value{5};
  constexpr Slot no_slot{4};
  const struct {
    const char* reason;
    void (*spoil)(Plan&);
  } cases[] = {
      {"back end", [](Plan& plan) { plan.backend = Backend{200}; }},
      {"too many parameters", [](Plan& plan) { plan.formulas.parameter_count = -1; }},
      {"too many slots", [](Plan& plan) { plan.slot_count = -1; }},
      {"fewer slots", [](Plan& plan) { plan.slot_count = 1; }},
      {"a formula", [](Plan& plan) { plan.formulas.code[0].op = FormulaOp{200}; }},
      {"a formula", [](Plan& plan) { plan.formulas.code[0].a = ValueId{3}; }},
      {"a formula", [](Plan& plan) { plan.formulas.code[0].b = ValueId{4}; }},
      {"a guard", [](Plan& plan) { plan.guards[0].condition = no_value; }},
      {"an array", [](Plan& plan) { plan.inputs[0].type = ScalarType{200}; }},
      {"an array", [](Plan& plan) { plan.inputs[0].extents.resize(9); }},
      {"an array", [](Plan& plan) { plan.outputs[0].extents[0] = no_value; }},
      {"a kernel", [](Plan& plan) { plan.kernels[0].group_size = 0; }},
      {"a kernel", [](Plan& plan) { plan.kernels[0].value_count = -1; }},
      {"a step", [](Plan& plan) { plan.steps[0] = Allocate{no_slot}; }},
      {"a step", [](Plan& plan) { plan.steps[0] = Allocate{Slot{2}, no_value}; }},
      {"a step", [](Plan& plan) { plan.steps[0] = Allocate{Slot{2}, ValueId{3}, {Slot{1}}}; }},
      {"a step", [](Plan& plan) { plan.steps[0] = BindTickets{no_slot}; }},
      {"a step", [](Plan& plan) { plan.steps[0] = Release{no_slot}; }},
      {"a step", [](Plan& plan) { first_launch(plan).kernel = KernelId{1}; }},
      {"a step", [](Plan& plan) { first_launch(plan).groups = no_value; }},
      {"a step", [](Plan& plan) { first_launch(plan).buffers.pop_back(); }},
      {"a step", [](Plan& plan) { first_launch(plan).buffers[1] = no_slot; }},
      {"a step", [](Plan& plan) { first_launch(plan).values.emplace_back(); }},
      {"a step", [](Plan& plan) { first_launch(plan).values[0] = no_value; }},
  };
  for (int number = 0; const auto [reason, spoil] : cases) {
    Plan plan = example_plan();
    spoil(plan);
    EXPECT_TRUE(is_refused(save_plan(plan), reason)) << "case " << number;
    ++number;
  }
}

}  // namespace
}  // namespace skel::test

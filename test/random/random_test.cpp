// Compares each device with `reference` on a few random programs. `./dev fuzz` runs many.
//
//   SKEL_RANDOM_SEEDS=17, or =0-5000   Runs those seeds in place of the usual ones.

#include <algorithm>
#include <functional>

#include "runtime/support/parse.hpp"
#include "test/random/seeds.hpp"
#include "test/random/shrink.hpp"
#include "test/random/trial.hpp"
#include "test/random/venue.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

/// PoCL takes some seconds over each program, and the other devices a tenth of one for each member.
Seeds first_seeds(unsigned on_opencl, unsigned elsewhere) {
  return {
      0, (on("opencl") ? on_opencl : std::max(elsewhere / static_cast<unsigned>(member_count()), on_opencl)) -
             1};
}

void compare_with_reference(Scale scale, Seeds seeds, Setting setting = Setting::Plain) {
  if (on("reference")) GTEST_SKIP() << "the other devices are compared with this one";
  if (const std::string_view text = runtime::setting("SKEL_RANDOM_SEEDS"); !text.empty()) {
    const std::optional<Seeds> chosen = parse_seeds(text);
    ASSERT_TRUE(chosen) << "SKEL_RANDOM_SEEDS is \"" << text << "\"; give a seed, or a range such as 0-5000";
    seeds = *chosen;
  }
  constexpr int most_failures = 5;
  int failures = 0;
  for (std::uint64_t seed = seeds.first; seed <= seeds.last && failures < most_failures; ++seed) {
    Trial trial(seed, scale, current_device().name(), setting);
    std::optional<std::string> report = find_disagreement(trial);
    if (!report) continue;
    ++failures;
    trial.program = shrink(trial.program, [&](const Program& simpler) {
      const std::optional<std::string> found = find_disagreement(trial.with(simpler));
      if (found) report = found;
      return found.has_value();
    });
    ADD_FAILURE() << "SKEL_RANDOM_SEEDS=" << seed << '\n' << cpp_program(*report, {cpp_expression(trial)});
  }
}

SKEL_CORE_TEST(Random, SmallPrograms) { compare_with_reference(Scale::Small, first_seeds(6, 150)); }
SKEL_CORE_TEST(Random, LargePrograms) { compare_with_reference(Scale::Large, first_seeds(2, 40)); }

SKEL_TEST(Random, GeneralPlans) {
  SKEL_SKIP_ON_GROUP();
  compare_with_reference(Scale::Small, first_seeds(6, 30), Setting::GeneralPlan);
  compare_with_reference(Scale::Large, first_seeds(2, 10), Setting::GeneralPlan);
}

// Its example is empty, so nothing seems worth storing, but its stencils are too many to inline.
SKEL_TEST(Random, AGeneralPlanCutsChainsOverAnEmptyExample) {
  if (!on("cpu") || on_group()) GTEST_SKIP() << "all devices cut alike";
  compare_with_reference(Scale::Small, {500'098, 500'098}, Setting::GeneralPlan);
}

SKEL_TEST(Random, Streamed) {
  if (on_group() || on("reference")) GTEST_SKIP() << "only a single device that compiles can stream";
  compare_with_reference(Scale::Large, first_seeds(2, 25), Setting::Streamed);
}

SKEL_TEST(Random, OnAModestProcessor) {
  if (!on("cpu") || on_group()) GTEST_SKIP() << "it stands in for the cpu device";
  compare_with_reference(Scale::Small, {0, 29}, Setting::ModestProcessor);
  compare_with_reference(Scale::Large, {0, 9}, Setting::ModestProcessor);
}

// `guard.streaming` runs this with SKEL_GUARD=after, where each output is aligned in its own way.
SKEL_TEST(Random, AModestProcessorStreamsOutputsOfSeveralTypes) {
  if (!on("cpu") || on_group()) GTEST_SKIP() << "it stands in for the cpu device";
  const Venue venue("cpu", Setting::ModestProcessor);
  const Array x = counting<double>({67, 1031});
  const auto step = [](const Array<double>& u) -> Array<double> {
    return u + shift(u, {1, 1}, border::constant(0.0));
  };
  for (const auto& [make, corner] : std::vector<std::pair<std::function<Array<double>()>, double>>{
           {[&] { return Array(x * 2); }, 2 * 69076},
           {[&] { return cummax(x, 1); }, 69076},
           {[&] { return Array(x - min(x, 1, keepdims)); }, 1030},
           {[&] { return step(step(x)); }, 4 * (69076 - 1032)}}) {
    const Array<double> wide = make();
    const Array<bool> narrow = wide == corner;
    eval(wide, narrow);
    EXPECT_EQ(item(wide(-1, -1)), corner);
    EXPECT_TRUE(item(narrow(-1, -1)));
  }
}

}  // namespace
}  // namespace skel::test

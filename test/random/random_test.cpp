// Compares each device with `reference` on random programs.
//
//   SKEL_RANDOM_SEEDS=17, or =0-5000   Runs those seeds in place of the usual ones.
//   SKEL_RANDOM_VERBOSE=1              Lists each program before it runs and shrinks none, to find a crash.

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "runtime/support/parse.hpp"
#include "test/random/compare.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

/// Includes both ends.
struct Seeds {
  unsigned first;
  unsigned last;
};

std::optional<Seeds> parse_seeds(std::string_view text) {
  const std::size_t dash = text.find('-');
  const auto first = runtime::parse_unsigned(text.substr(0, dash));
  const auto final = dash == std::string_view::npos ? first : runtime::parse_unsigned(text.substr(dash + 1));
  if (!first || !final || *final < *first) return std::nullopt;
  return Seeds{*first, *final};
}

void compare_with_reference(Scale scale, Seeds seeds, Tier tier) {
  if (on("reference")) GTEST_SKIP() << "the other devices are compared with this one";
  if (const char* text = std::getenv("SKEL_RANDOM_SEEDS")) {
    if (tier == Tier::Rest) GTEST_SKIP() << "the core tests run the seeds of SKEL_RANDOM_SEEDS";
    const std::optional<Seeds> chosen = parse_seeds(text);
    ASSERT_TRUE(chosen) << "SKEL_RANDOM_SEEDS is \"" << text << "\"; give a seed, or a range such as 0-5000";
    seeds = *chosen;
  }
  std::ostream* const log = std::getenv("SKEL_RANDOM_VERBOSE") != nullptr ? &std::cout : nullptr;
  constexpr int most_failures = 5;
  int failures = 0;
  for (std::uint64_t seed = seeds.first; seed <= seeds.last && failures < most_failures; ++seed) {
    if (log != nullptr) *log << "Seed " << seed << std::endl;
    const Program program = make_program(seed, scale);
    const std::optional<std::string> report = find_disagreement(program, log);
    if (!report) continue;
    ++failures;
    const std::optional<std::string> shrunk =
        log != nullptr ? std::nullopt : find_disagreement(shrink(program));
    ADD_FAILURE() << "SKEL_RANDOM_SEEDS=" << seed << (shrunk ? ", shrunk:\n" : ":\n")
                  << shrunk.value_or(*report);
  }
}

SKEL_CORE_TEST(Random, SmallPrograms) { compare_with_reference(Scale::Small, {0, 11}, Tier::Core); }
SKEL_CORE_TEST(Random, LargePrograms) { compare_with_reference(Scale::Large, {0, 3}, Tier::Core); }
SKEL_TEST(Random, MoreSmallPrograms) { compare_with_reference(Scale::Small, {12, 149}, Tier::Rest); }
SKEL_TEST(Random, MoreLargePrograms) { compare_with_reference(Scale::Large, {4, 39}, Tier::Rest); }

}  // namespace
}  // namespace skel::test

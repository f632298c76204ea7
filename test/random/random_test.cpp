// Compares each device with `reference` on random programs.
//
//   SKEL_RANDOM_SEEDS=17, or =0-5000   Runs those seeds in place of the usual ones.
//   SKEL_RANDOM_VERBOSE=1              Lists each program before it runs and shrinks none, to find a crash.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <string_view>

#include "runtime/api/device_access.hpp"
#include "runtime/cpu/cpu_device.hpp"
#include "runtime/cpu/host_device.hpp"
#include "runtime/support/parse.hpp"
#include "test/random/compare.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

constexpr int modest_arguments = 48;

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

/// PoCL takes some seconds over each program, and the other devices a tenth of one for each member.
Seeds first_seeds(unsigned on_opencl, unsigned elsewhere) {
  return {
      0, (on("opencl") ? on_opencl : std::max(elsewhere / static_cast<unsigned>(member_count()), on_opencl)) -
             1};
}

void compare_with_reference(Scale scale, Seeds seeds, Compilation compilation = Compilation::JustInTime) {
  if (on("reference")) GTEST_SKIP() << "the other devices are compared with this one";
  if (const char* text = std::getenv("SKEL_RANDOM_SEEDS")) {
    const std::optional<Seeds> chosen = parse_seeds(text);
    ASSERT_TRUE(chosen) << "SKEL_RANDOM_SEEDS is \"" << text << "\"; give a seed, or a range such as 0-5000";
    seeds = *chosen;
  }
  std::ostream* const log = std::getenv("SKEL_RANDOM_VERBOSE") != nullptr ? &std::cout : nullptr;
  constexpr int most_failures = 5;
  int failures = 0;
  for (std::uint64_t seed = seeds.first; seed <= seeds.last && failures < most_failures; ++seed) {
    if (log != nullptr) *log << "Seed " << seed << '\n' << std::flush;
    Program program = make_program(seed, scale);
    program.compilation = compilation;
    program.has_loops = api::runtime_device().target().max_arguments > modest_arguments;
    const std::optional<std::string> report = find_disagreement(program, log);
    if (!report) continue;
    ++failures;
    const std::optional<std::string> shrunk =
        log != nullptr ? std::nullopt : find_disagreement(shrink(program));
    ADD_FAILURE() << "SKEL_RANDOM_SEEDS=" << seed << (scale == Scale::Small ? ", small" : ", large")
                  << (shrunk ? ", shrunk:\n" : ":\n") << shrunk.value_or(*report);
  }
}

/// Streams nearly every store, has narrow vectors, and must split kernels that take many arguments.
class ModestProcessor final : public runtime::HostDevice {
 public:
  ModestProcessor()
      : HostDevice("a modest processor", {.architecture = "x86-64-v2",
                                          .vector_bytes = 16,
                                          .cache_bytes = 256,
                                          .max_arguments = modest_arguments}) {}

  std::shared_ptr<runtime::LoadedKernel> load(const runtime::KernelImage& image) override {
    return runtime::cpu_device().load(image);
  }
};

SKEL_CORE_TEST(Random, SmallPrograms) { compare_with_reference(Scale::Small, first_seeds(6, 150)); }
SKEL_CORE_TEST(Random, LargePrograms) { compare_with_reference(Scale::Large, first_seeds(2, 40)); }

SKEL_TEST(Random, GeneralPlans) {
  SKEL_SKIP_ON_GROUP();
  compare_with_reference(Scale::Small, first_seeds(6, 30), Compilation::AheadOfTime);
  compare_with_reference(Scale::Large, first_seeds(2, 10), Compilation::AheadOfTime);
}

SKEL_TEST(Random, Streamed) {
  if (on_group() || on("reference")) GTEST_SKIP() << "only a single device that compiles can stream";
  // So little is left that large arrays lie on the host, though a sort of one still fits.
  const DeviceScope scope(current_device().name() + "@128MiB");
  const runtime::Buffer ballast = api::runtime_device().allocate(std::size_t{113} << 20);
  compare_with_reference(Scale::Large, first_seeds(2, 25));
}

SKEL_TEST(Random, OnAModestProcessor) {
  if (!on("cpu") || on_group()) GTEST_SKIP() << "it stands in for the cpu device";
  // The plan cache refers to it until exit.
  static auto* const processor = new ModestProcessor;
  const DeviceScope scope(api::public_device(*processor));
  compare_with_reference(Scale::Small, {0, 29});
  compare_with_reference(Scale::Large, {0, 9});
}

}  // namespace
}  // namespace skel::test

#pragma once

#include <gtest/gtest.h>

#include <skel/skel.hpp>
#include <string_view>

// The suite runs each test once a device, as in `Views.Reshape/cpu`, inside a `DeviceScope` and with fresh
// statistics. `SKEL_TEST_DEVICES` narrows the devices, and `--tests=core` or `--tests=rest` the tests.
namespace skel::test {

/// Core tests are those that CI runs even on devices whose kernels are slow to build.
enum class Tier : bool { Core, Rest };

struct DeviceTest {
  const char* suite;
  const char* name;
  Tier tier;
  void (*body)();
  const char* file;
  int line;
};

/// Always true: the result exists to initialise a variable before `main`.
bool add_test(const DeviceTest& test);

/// Whether the test now running is on "cpu", "cuda", "opencl" or "reference". A group counts as the last of
/// those that it has.
bool on(std::string_view backend);
bool on_group();
/// On all ranks.
std::int64_t member_count();

/// Whether `count` is what one device takes, or on a group at most `on_each_member` for each. That is more
/// where members must join their results.
testing::AssertionResult are_launches(std::int64_t count, int alone, int on_each_member);
inline testing::AssertionResult are_launches(std::int64_t count, int alone) {
  return are_launches(count, alone, alone);
}

}  // namespace skel::test

#define SKEL_TEST_IN_TIER(suite, name, tier)                                                          \
  struct suite##name##Test {                                                                          \
    static void body();                                                                               \
    static inline const bool added =                                                                  \
        ::skel::test::add_test({#suite, #name, ::skel::test::Tier::tier, &body, __FILE__, __LINE__}); \
  };                                                                                                  \
  void suite##name##Test::body()

#define SKEL_TEST(suite, name) SKEL_TEST_IN_TIER(suite, name, Rest)
#define SKEL_CORE_TEST(suite, name) SKEL_TEST_IN_TIER(suite, name, Core)

/// For tests of fusion, of caching or of great sizes, none of which the interpreter is for.
#define SKEL_SKIP_ON_REFERENCE() \
  if (::skel::test::on("reference")) GTEST_SKIP() << "the reference device interprets, and compiles nothing"

/// For tests of what only one device has: its choice of kernels, and plans that are compiled ahead of time.
#define SKEL_SKIP_ON_GROUP() \
  if (::skel::test::on_group()) GTEST_SKIP() << "it looks into the plans of one device"

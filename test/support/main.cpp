#include <algorithm>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "runtime/api/device_access.hpp"
#include "runtime/device/group.hpp"
#include "test/support/device_list.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

/// Tells CTest that no requested device is present.
constexpr int skipped_status = 77;

std::vector<DeviceTest>& all_tests() {
  static std::vector<DeviceTest> tests;
  return tests;
}

class OnDevice : public testing::Test {
 public:
  OnDevice(Device device, void (*body)()) : scope_(device), body_(body) {}

  void TestBody() override {
    reset_stats();
    body_();
  }

 private:
  DeviceScope scope_;
  void (*body_)();
};

class Absent : public testing::Test {
 public:
  explicit Absent(std::string reason) : reason_(std::move(reason)) {}

  void TestBody() override { GTEST_SKIP() << reason_; }

 private:
  std::string reason_;
};

std::vector<std::string> requested_devices() {
  std::vector<std::string> names = listed_devices();
  if (!names.empty()) return names;
  for (const Device& present : devices()) names.push_back(present.name());
  for (const char* backend : {"cuda", "opencl"})
    if (std::ranges::none_of(names, [&](const std::string& name) { return name.starts_with(backend); }))
      names.emplace_back(backend);
  return names;
}

/// Returns whether the device is present.
bool register_tests(const std::string& name, std::optional<Tier> tier) {
  try {
    const Device present = device(name);
    for (const DeviceTest& test : all_tests()) {
      if (tier && test.tier != *tier) continue;
      testing::RegisterTest(
          test.suite, (test.name + ("/" + label_of(name))).c_str(), nullptr, nullptr, test.file, test.line,
          [present, body = test.body]() -> testing::Test* { return new OnDevice(present, body); });
    }
    return true;
  } catch (const DeviceError& error) {
    testing::RegisterTest(
        "Absent", ("EveryTest/" + label_of(name)).c_str(), nullptr, nullptr, __FILE__, __LINE__,
        [reason = std::string(error.what())]() -> testing::Test* { return new Absent(reason); });
    return false;
  }
}

}  // namespace

bool add_test(const DeviceTest& test) {
  all_tests().push_back(test);
  return true;
}

bool on(std::string_view backend) {
  const std::vector<Device> members = current_device().members();
  return std::ranges::max(members, {}, &Device::kind).name().starts_with(backend);
}

bool on_group() { return current_device().kind() == DeviceKind::group; }

std::int64_t member_count() {
  const runtime::Group* const group = api::runtime_device().group();
  return group != nullptr ? std::ssize(group->members()) : 1;
}

testing::AssertionResult are_launches(std::int64_t count, int alone, int on_each_member) {
  const std::int64_t expected = on_group() ? on_each_member * std::ssize(current_device().members()) : alone;
  if (on_group() ? count <= expected : count == expected) return testing::AssertionSuccess();
  return testing::AssertionFailure() << count << " launches, not " << expected;
}

}  // namespace skel::test

int main(int argc, char** argv) {
  using skel::test::Tier;
  testing::InitGoogleTest(&argc, argv);
  // Death tests start the program afresh: a plain fork would lose every device but the CPU.
  GTEST_FLAG_SET(death_test_style, "threadsafe");

  std::optional<Tier> tier;
  for (const std::string_view argument : std::span(argv + 1, argv + argc)) {
    if (argument != "--tests=core" && argument != "--tests=rest") {
      std::cerr << "usage: " << argv[0] << " [--tests=core|rest] [GoogleTest's options]\n";
      return 2;
    }
    tier = argument == "--tests=core" ? Tier::Core : Tier::Rest;
  }

  bool any_present = false;
  for (const std::string& name : skel::test::requested_devices())
    any_present |= skel::test::register_tests(name, tier);
  const int status = RUN_ALL_TESTS();
  return status == 0 && !any_present ? skel::test::skipped_status : status;
}

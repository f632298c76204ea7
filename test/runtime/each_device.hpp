#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "runtime/device/registry.hpp"
#include "skel/error.hpp"
#include "test/support/device_list.hpp"

namespace skel::test {

/// A fixture for programs that link the runtime alone. Tests of a device that is absent are skipped.
class OnEachDevice : public testing::TestWithParam<std::string> {
 public:
  /// Those of `SKEL_TEST_DEVICES` that run kernels, else one of each kind.
  static std::vector<std::string> names() {
    std::vector<std::string> names = listed_devices();
    if (names.empty()) return {"cpu", "cuda", "opencl"};
    std::erase(names, "reference");
    return names;
  }
  static std::string label(const testing::TestParamInfo<std::string>& test) { return label_of(test.param); }

 protected:
  void SetUp() override {
    try {
      device_ = &runtime::open_device(GetParam());
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
    if (device_->group()) GTEST_SKIP() << "this test is for one device";
  }
  runtime::Device& device() const { return *device_; }

  template <class T>
  runtime::Buffer upload(const std::vector<T>& values) const {
    runtime::Buffer buffer = device().allocate(std::span(values).size_bytes());
    device().write(buffer, std::as_bytes(std::span(values)));
    return buffer;
  }
  template <class T>
  std::vector<T> download(const runtime::Buffer& buffer) const {
    std::vector<T> values(buffer.size() / sizeof(T));
    device().read(buffer, std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  runtime::Device* device_ = nullptr;
};

}  // namespace skel::test

// NOLINTBEGIN(bugprone-macro-parentheses): `suite` is a name being declared.
#define SKEL_ON_EACH_DEVICE(suite)                      \
  using suite = ::skel::test::OnEachDevice;             \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(suite); \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(suite::names()), suite::label)
// NOLINTEND(bugprone-macro-parentheses)

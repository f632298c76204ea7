#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

#include "runtime/device/registry.hpp"
#include "skel/error.hpp"

namespace skel::test {

/// A fixture for programs that link the runtime alone. Tests of a device that is absent are skipped.
class OnEachDevice : public testing::TestWithParam<std::string> {
 public:
  /// Those of `SKEL_TEST_DEVICES` that run kernels, else one of each kind.
  static std::vector<std::string> names() {
    const char* const list = std::getenv("SKEL_TEST_DEVICES");
    std::istringstream stream(list != nullptr && *list != '\0' ? list : "cpu,cuda,opencl");
    std::vector<std::string> names;
    for (std::string name; std::getline(stream, name, ',');)
      if (name != "reference") names.push_back(name);
    return names;
  }
  static std::string label(const testing::TestParamInfo<std::string>& test) {
    std::string name = test.param;
    std::erase(name, ':');
    return name;
  }

 protected:
  void SetUp() override {
    try {
      device_ = &runtime::open_device(GetParam());
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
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

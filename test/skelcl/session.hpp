#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "SkelCL/SkelCL.h"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

// Tests are in this namespace, and name skel's things in full, as a program that uses both would.
namespace skelcl::test {

using skel::test::throws;
using Ints = std::vector<int>;

/// Sets `SKEL_DEVICE` while it lives, and then ends any selection.
class Offer {
 public:
  explicit Offer(const std::string& devices) {
    if (const char* const text = std::getenv("SKEL_DEVICE")) before_ = text;
    setenv("SKEL_DEVICE", devices.c_str(), 1);
  }
  ~Offer() {
    terminate();
    setenv("SKEL_DEVICE", before_.c_str(), 1);
  }
  Offer(const Offer&) = delete;
  Offer& operator=(const Offer&) = delete;

 private:
  std::string before_;
};

/// Selects the devices under test, or that many logical ones on the first's hardware.
class Session : Offer {
 public:
  explicit Session(std::optional<int> count = {})
      : Offer(count ? parts(*count) : skel::current_device().name()) {
    init();
  }

 private:
  static std::string parts(int count) {
    const std::string name = skel::current_device().members().front().name();
    return name.substr(0, name.find_first_of("#@")) + "*" + std::to_string(count);
  }
};

inline Vector<int> vector_of(const Ints& values) { return {values.begin(), values.end()}; }

/// 0, 1, 2, ...
inline Vector<int> below(int count) {
  Vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Reads a container, and leaves its devices current.
template <class Container>
std::vector<typename Container::value_type> values_of(const Container& container) {
  return {container.begin(), container.end()};
}

}  // namespace skelcl::test

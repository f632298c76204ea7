#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "test/random/inputs.hpp"

namespace skel::test {

/// An array, once read.
struct Result {
  std::string name;
  ScalarType type;
  std::vector<std::byte> elements;
  /// What each element's error is relative to. Empty unless the result is inexact, and from `reference`.
  std::vector<double> magnitudes;
  /// Whether reading it threw `IndexError`.
  bool is_spoiled = false;
  bool may_throw_needlessly = false;
};

Result read_result(const detail::Handle& array, std::string name = {});

/// How plans that are compiled with every class unknown differ from `expected`: one that was made for the
/// inputs' extents, and one for quite others. `record` makes its inputs through the filter, and is called
/// three times.
std::string check_general_plans(const std::vector<Result>& expected,
                                const std::function<std::vector<detail::Handle>(InputFilter)>& record);

/// A line or a few for each result that differs. Empty if none does.
std::string describe_differences(const std::vector<Result>& expected, const std::vector<Result>& actual);

std::uint32_t digest_of(const Result& result);

}  // namespace skel::test

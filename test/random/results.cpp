#include "test/random/results.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <skel/read.hpp>

#include "compiler/jit/evaluate.hpp"
#include "runtime/api/device_access.hpp"
#include "runtime/plan/call.hpp"
#include "test/random/listing.hpp"
#include "test/support/general_plan.hpp"

namespace skel::test {
namespace {

Bits element(const std::vector<std::byte>& bytes, ScalarType type, std::size_t index) {
  Bits bits = 0;
  std::memcpy(&bits, &bytes[index * size_of(type)], size_of(type));
  return bits;
}

template <class T>
bool floats_agree(const Result& expected, Bits found_bits, std::size_t index) {
  const T wanted = from_bits<T>(element(expected.elements, part_type(expected.type), index));
  const T found = from_bits<T>(found_bits);
  if (std::isnan(wanted) || std::isnan(found)) return std::isnan(wanted) && std::isnan(found);
  if (expected.magnitudes.empty()) return false;
  // The language's bound for `float` sums, and as many ulps for `double`.
  constexpr double bound = 2e-5 * std::numeric_limits<T>::epsilon() / std::numeric_limits<float>::epsilon();
  return std::abs(found - wanted) <= bound * expected.magnitudes[index] + std::numeric_limits<T>::min();
}

bool is_narrow_nan(ScalarType type, Bits bits) {
  if (!is_narrow_float(type)) return false;
  return std::isnan(from_bits<float>(format_of(ScalarType::F32).from_float(bits, format_of(type))));
}

/// Empty if there is none.
std::string describe_difference(const Result& expected, const Result& actual) {
  if (actual.is_spoiled && (expected.is_spoiled || expected.may_throw_needlessly)) return {};
  if (actual.is_spoiled != expected.is_spoiled)
    return fmt::format("{} {} IndexError\n", expected.name, actual.is_spoiled ? "throws" : "does not throw");
  // The parts of a complex number count as two elements.
  const ScalarType type = part_type(expected.type);
  if (actual.type != expected.type || actual.elements.size() != expected.elements.size())
    return fmt::format("{} has {} bytes of {}\n", expected.name, actual.elements.size(),
                       name_of(actual.type));
  const std::size_t size = expected.elements.size() / size_of(type);
  if (size == 0 ||
      std::memcmp(expected.elements.data(), actual.elements.data(), expected.elements.size()) == 0)
    return {};
  std::string examples;
  int count = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const Bits wanted = element(expected.elements, type, i);
    const Bits found = element(actual.elements, type, i);
    if (wanted == found || (is_narrow_nan(type, wanted) && is_narrow_nan(type, found)) ||
        (type == ScalarType::F32 && floats_agree<float>(expected, found, i)) ||
        (type == ScalarType::F64 && floats_agree<double>(expected, found, i)))
      continue;
    // A `bool` that is neither 0 nor 1 must show as such.
    const ScalarType shown = type == ScalarType::Bool ? ScalarType::U8 : type;
    if (++count <= 4)
      examples +=
          fmt::format("  element {} is {}, not {}\n", i, literal(shown, found), literal(shown, wanted));
  }
  return count == 0
             ? ""
             : fmt::format("{} differs in {} of {} elements:\n{}", expected.name, count, size, examples);
}

}  // namespace

Result read_result(const Handle& array, std::string name) {
  Result result{std::move(name), array->type};
  const runtime::Buffer memory = host_buffer(array->shape.size() * size_of(array->type));
  const std::span bytes = memory.host_bytes();
  try {
    detail::untyped::copy_to(detail::Argument(array), bytes);
    result.elements.assign(bytes.begin(), bytes.end());
  } catch (const IndexError&) {
    result.is_spoiled = true;
  }
  return result;
}

std::string check_general_plans(const std::vector<Result>& expected,
                                const std::function<std::vector<Handle>(InputFilter)>& record) {
  std::vector<jit::TracedInput> examples;
  std::vector<runtime::DeviceArray> inputs;
  // A first recording finds the inputs.
  record([&](const Handle& data) {
    examples.push_back({data->type, data->shape});
    inputs.push_back({data->type, {data->shape.begin(), data->shape.end()}, data->buffer});
    return data;
  });
  const auto function = [&](std::span<const Handle> stand_ins) {
    return record(
        [&](const Handle& /*data*/) { return std::exchange(stand_ins, stand_ins.subspan(1)).front(); });
  };

  runtime::Device& device = api::runtime_device();
  const auto differences = [&](Hints hints) {
    std::vector<Result> results;
    for (const runtime::DeviceArray& output :
         call({compile_general_plan(function, examples, hints), device}, inputs)) {
      results.push_back({.type = output.type, .elements = std::vector<std::byte>(output.buffer.size())});
      device.read(output.buffer, results.back().elements);
    }
    return describe_differences(expected, results);
  };
  if (std::string text = differences(Hints::True); !text.empty()) return text;
  const std::string text = differences(Hints::Misleading);
  return text.empty() ? text : "in a plan for other extents, " + text;
}

std::string describe_differences(const std::vector<Result>& expected, const std::vector<Result>& actual) {
  std::string text;
  for (std::size_t i = 0; i < expected.size(); ++i) text += describe_difference(expected[i], actual.at(i));
  return text;
}

std::uint32_t digest_of(const Result& result) {
  const std::string_view bytes(reinterpret_cast<const char*>(result.elements.data()), result.elements.size());
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(bytes));
}

}  // namespace skel::test

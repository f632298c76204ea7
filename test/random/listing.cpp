#include "test/random/listing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <utility>

namespace skel::test {
namespace {

std::string float_literal(std::string digits, double value, std::string_view suffix) {
  if (!std::isfinite(value))
    return fmt::format("{}{{{}{}}}", suffix.empty() ? "double" : "float", std::signbit(value) ? "-" : "",
                       std::isnan(value) ? "NAN" : "INFINITY");
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return digits.append(suffix);
}

}  // namespace

// Names have one length, so that none is a part of another.
std::string Listing::fresh_name() { return fmt::format("v{:03}", name_count_++); }

std::string Listing::define(std::string_view declaration, const std::string& value, std::string_view remark) {
  std::string name = fresh_name();
  blocks_.back().push_back(
      {fmt::format("{} {} = {};{}{}", declaration, name, value, remark.empty() ? "" : "  // ", remark),
       name});
  if (!is_in_function()) held_.push_back(name);
  return name;
}

void Listing::note(const std::string& statement) { blocks_.back().push_back({statement + ";"}); }

void Listing::keep_only(std::span<const std::string> names) {
  Line& line = blocks_.back().emplace_back();
  for (std::string& name : std::exchange(held_, {}))
    (std::ranges::count(names, name) > 0 ? held_ : line.releases).push_back(std::move(name));
}

std::string Listing::end_function(std::string_view parameters, const std::string& result) {
  note("return " + result);
  const std::string body = text_of(blocks_.back());
  blocks_.pop_back();
  return fmt::format("[&]({}) {{\n{}}}", parameters, body);
}

std::string Listing::text_of(const std::vector<Line>& block) {
  std::string needed;
  for (const Line& line : std::views::reverse(block))
    if (needed.find(line.defines) != std::string::npos) needed += line.text;
  const auto is_unused = [&](const std::string& name) { return needed.find(name) == std::string::npos; };

  std::string text;
  for (Line line : block) {
    std::erase_if(line.releases, is_unused);
    if (!line.releases.empty()) line.text = fmt::format("release({});", fmt::join(line.releases, ", "));
    if (!is_unused(line.defines)) text += prefixed("  ", line.text);
  }
  return text;
}

std::string_view cpp_name(ScalarType type) {
  constexpr std::array names{"bool",
                             "int8_t",
                             "int16_t",
                             "int",
                             "int64_t",
                             "uint8_t",
                             "uint16_t",
                             "uint32_t",
                             "uint64_t",
                             "float",
                             "double",
                             "half",
                             "bfloat16",
                             "std::complex<float>",
                             "std::complex<double>"};
  return names.at(static_cast<std::size_t>(type));
}

std::string literal(ScalarType type, Bits value) {
  if (!is_built_in(type)) {
    const Bits wide =
        is_complex(type) ? value : format_of(ScalarType::F32).from_float(value, format_of(type));
    return fmt::format("{}({})", cpp_name(type), literal(working_type(type), wide));
  }
  std::string digits =
      with_type(type, [&]<class T>(T /*zero*/) { return fmt::format("{}", from_bits<T>(value)); });
  if (type == ScalarType::Bool) return digits;
  if (type == ScalarType::F32) return float_literal(digits, from_bits<float>(value), "f");
  if (type == ScalarType::F64) return float_literal(digits, from_bits<double>(value), "");
  if (type == ScalarType::I64 && value == Bits{1} << 63) return "INT64_MIN";
  if (type == ScalarType::I32) return value == Bits{1} << 31 ? "INT32_MIN" : digits;
  return fmt::format("{}{{{}{}}}", cpp_name(type), digits, is_unsigned(type) ? "u" : "");
}

std::string prefixed(std::string_view prefix, std::string_view lines) {
  std::string text;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    text += fmt::format("{}{}\n", prefix, line);
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
  return text;
}

}  // namespace skel::test

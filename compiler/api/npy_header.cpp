#include "compiler/api/npy_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

namespace skel::api {
namespace {

constexpr char host_order = std::endian::native == std::endian::little ? '<' : '>';

/// As in "f4". NumPy has no `bfloat16`, and saves that of the package ml_dtypes as two plain bytes.
std::string type_code(ScalarType type) {
  return fmt::format("{}{}",
                     type == ScalarType::Bool   ? 'b'
                     : type == ScalarType::BF16 ? 'V'
                     : is_complex(type)         ? 'c'
                     : is_signed(type)          ? 'i'
                     : is_unsigned(type)        ? 'u'
                                                : 'f',
                     size_of(type));
}

/// Text from the file, made fit for a one-line message.
std::string excerpt(std::string_view text) {
  std::string shown(text.substr(0, 24));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  NpyHeader dictionary() {
    std::optional<std::string_view> description;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr")
        description = element_description();
      else if (key == "fortran_order")
        fortran_order = boolean();
      else if (key == "shape")
        shape = tuple();
      else
        throw FileError(fmt::format("its header has the unknown key '{}'", excerpt(key)));
      if (!next_is("}")) expect(",");
    }
    if (!description || !fortran_order || !shape)
      throw FileError("its header lacks descr, fortran_order or shape");

    const bool has_order = description->find_first_of("<>|=") == 0;
    const bool swapped = description->starts_with(host_order == '<' ? '>' : '<');
    for (std::size_t index = 0; index < detail::scalar_types.size(); ++index)
      if (const auto type = static_cast<ScalarType>(index);
          description->substr(has_order ? 1 : 0) == type_code(type))
        return {type, swapped, *fortran_order, *shape};
    throw FileError(
        fmt::format("its element type, '{}', is not one that an array can hold", excerpt(*description)));
  }

 private:
  bool next_is(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!next_is(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void malformed(std::string_view expected) const {
    throw FileError(fmt::format("its header is malformed: expected {} at \"{}\"", expected, excerpt(rest_)));
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(token);
  }

  std::string_view quoted() {
    const std::size_t close =
        next_is("'") || next_is("\"") ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (close == std::string_view::npos) malformed("a string");
    const std::string_view text = rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    return text;
  }

  std::string_view element_description() {
    if (next_is("[")) throw FileError("its element type is a record, which an array cannot hold");
    return quoted();
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) malformed("True or False");
    return false;
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) malformed("an extent");
      if (shape.rank() == max_rank) throw FileError(fmt::format("it has more than {} axes", max_rank));
      shape.push_back(extent);
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2 marked long integers.
      if (!next_is(")")) expect(",");
    }
    return shape;
  }

  std::string_view rest_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text) { return Parser(text).dictionary(); }

std::string format_npy_header(ScalarType type, const Shape& shape) {
  std::string extents;
  for (const Extent extent : shape)
    extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent.hint());
  return fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                     size_of(type) == 1 ? '|' : host_order, type_code(type), extents,
                     shape.rank() == 1 ? "," : "");
}

}  // namespace skel::api

#include "compiler/skelcl/user_function.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "compiler/jit/functions.hpp"
#include "compiler/skelcl/device_data.hpp"
#include "runtime/kernels/source.hpp"
#include "skel/runtime/plain.hpp"

namespace skelcl::detail {
namespace {

constexpr std::string_view preamble = R"(#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifndef SKELCL_DEVICE_ID
#define SKELCL_DEVICE_ID 0
#endif
#ifndef SKELCL_WINDOW_SPACE
#define SKELCL_WINDOW_SPACE __global
#endif
#define skelcl_get_device_id() ((size_t)SKELCL_DEVICE_ID)
)";

constexpr std::string_view matrix_macros = R"(
#define get(m, row, column) ((m).data[(long)(row) * (m).col_count + (long)(column)])
#define set(m, row, column, value) (get(m, row, column) = (value))
)";

std::string_view macros_for(Takes takes) {
  switch (takes) {
    case Takes::Index: return "typedef size_t Index;\n";
    case Takes::IndexPoint: return "typedef struct { size_t x; size_t y; } IndexPoint;\n";
    case Takes::Window:
      return "#define getData(m, dx, dy) ((m).skelcl_centre[(int)(dy) * (m).skelcl_stride + (int)(dx)])\n";
    case Takes::RowAndColumn:
      return "#define getElementFromRow(m, k) ((m)->skelcl_row[k])\n"
             "#define getElementFromColumn(m, k) ((m)->skelcl_column[(k) * (m)->skelcl_stride])\n";
    case Takes::Elements: break;
  }
  return "";
}

bool is_built_in(std::string_view type) {
  constexpr std::array numbers{"char", "uchar", "short", "ushort", "int",   "uint",
                               "long", "ulong", "float", "double", "size_t"};
  return std::ranges::count(numbers, type.substr(0, type.find_first_of("123468"))) != 0;
}

/// Declares structs that point at elements: each as early as the text has defined that type.
class Declarations {
 public:
  explicit Declarations(const Outline& outline) : outline_(outline) {}

  bool knows(std::string_view element) const {
    return is_built_in(element) || outline_.typedef_ends.contains(element) || outline_.tags.contains(element);
  }

  /// `members` has {} for the element type.
  void add(std::string_view name, std::string_view members, std::string element) {
    const auto found = outline_.typedef_ends.find(element);
    const bool must_wait = !is_built_in(element) && found != outline_.typedef_ends.end();
    if (!must_wait && outline_.tags.contains(element)) element.insert(0, "struct ");
    // With no line break, the user's lines keep their numbers.
    by_place_[must_wait ? found->second : 0] +=
        fmt::format(" typedef struct {{ {} }} {};", fmt::format(fmt::runtime(members), element), name);
  }

  std::string inserted_in(std::string text) const {
    for (const auto& [place, declarations] : by_place_) text.insert(place, declarations);
    return text;
  }

 private:
  const Outline& outline_;
  std::map<std::size_t, std::string, std::greater<>> by_place_;
};

std::string device_name(const ElementType& type) {
  if (!is_number(type)) return type.name;
  return std::string(skel::detail::device_type_name(word_type(type), skel::DeviceKind::opencl));
}

std::string with_declarations(const std::string& text, const Outline& outline, const Signature& signature) {
  constexpr std::string_view suffix = "_matrix_t";
  Declarations declarations(outline);
  bool has_matrices = false;
  for (const std::string& word : outline.words) {
    if (!word.ends_with(suffix)) continue;
    const std::string element = word.substr(0, word.size() - suffix.size());
    if (!declarations.knows(element)) continue;
    declarations.add(word, "__global {}* data; unsigned col_count;", element);
    has_matrices = true;
  }
  if (signature.takes == Takes::Window && outline.words.contains("input_matrix_t"))
    declarations.add("input_matrix_t", "SKELCL_WINDOW_SPACE const {}* skelcl_centre; long skelcl_stride;",
                     device_name(*signature.inputs[0]));
  if (signature.takes == Takes::RowAndColumn) {
    declarations.add("lmatrix_t", "__global const {}* skelcl_row;", device_name(*signature.inputs[0]));
    declarations.add("rmatrix_t", "__global const {}* skelcl_column; long skelcl_stride;",
                     device_name(*signature.inputs[1]));
  }
  return fmt::format("{}{}{}", macros_for(signature.takes), has_matrices ? matrix_macros : "",
                     declarations.inserted_in(text));
}

std::string after_common_definitions(const std::string& text) {
  return fmt::format("\n#line 1 \"<common definitions>\"\n{}\n#line 1 \"<source>\"\n{}", common_definitions(),
                     skel::runtime::tidy_source({.text = text}).text);
}

}  // namespace

UserFunction::UserFunction(Signature signature, std::string text, std::string name)
    : signature_(std::move(signature)),
      text_(std::move(text)),
      name_(std::move(name)),
      body_(after_common_definitions(text_)),
      outline_(body_) {
  if (text_.find_first_not_of(" \t\r\n") == text_.npos) fail<skel::CompileError>("the source is empty");
  body_ = with_declarations(body_, outline_, signature_);
  compiled_ = &skel::jit::compile_function({.text = source("", "")}, name_);
  check_signature();
}

std::string UserFunction::source(std::string_view macros, std::string_view ending) const {
  return fmt::format("#line 1 \"<skelcl>\"\n{}{}{}\n\n#line 1 \"<skelcl>\"\n{}", macros, preamble, body_,
                     ending);
}

bool UserFunction::can_convert(const ElementType& given, const frontend::Type& type) {
  if (is_number(given) || is_number(type)) return is_number(given) && is_number(type) && given.size <= 8;
  const bool are_vectors = given.number != NumberKind::None && type.value.scalar;
  return given.size == type.value.size && (!are_vectors || word_type(given) == type.value.scalar);
}

void UserFunction::check_signature() const {
  using skel::CompileError;
  const std::vector<frontend::FunctionParameter>& parameters = compiled_->parameters;
  const std::size_t fixed = signature_.takes == Takes::RowAndColumn ? 3 : signature_.inputs.size();
  if (parameters.size() < fixed)
    fail<CompileError>("it must have at least {} parameter{}, but has {}", fixed, fixed == 1 ? "" : "s",
                       parameters.size());
  for (std::size_t k = 0; k < fixed && signature_.takes < Takes::Window; ++k)
    check_value<CompileError>(
        fmt::format("parameter {}", k + 1),
        signature_.takes == Takes::Index ? element_type<std::size_t>() : *signature_.inputs[k],
        parameters[k].type, parameters[k].passing);
  if (signature_.result != nullptr)
    check_value<CompileError>("the result", *signature_.result, compiled_->result);
}

Skeleton::Skeleton(Signature signature, const std::string& text, const std::string& name)
    : function_(std::make_shared<UserFunction>(std::move(signature), text, name)) {}

void Skeleton::setWorkGroupSize(std::size_t size) {
  if (size == 0) function_->fail<skel::ArgumentError>("a work-group cannot be empty");
  group_size_ = size;
}

const std::string& Skeleton::text() const { return function_->text(); }
const std::string& Skeleton::name() const { return function_->name(); }

}  // namespace skelcl::detail

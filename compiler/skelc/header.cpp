#include "compiler/skelc/header.hpp"

#include <fmt/format.h>

#include "compiler/api/checks.hpp"
#include "compiler/skelc/object.hpp"

namespace skel::skelc {
namespace {

using runtime::exports::Interface;

template <class Spell>
std::string list(const std::vector<Interface::Array>& arrays, const Spell& spell) {
  std::string text;
  for (const Interface::Array& array : arrays) text += (text.empty() ? "" : ", ") + spell(array);
  return text;
}

std::string tensor_type(const Interface::Array& array) {
  const std::string element = api::cpp_name(array.type);
  const char* scope = is_integer(array.type)        ? "::std::"
                      : is_narrow_float(array.type) ? "::skel::"
                      : is_complex(array.type)      ? "::"
                                                    : "";
  return fmt::format("::skel::Tensor<{}{}, {}>", scope, element, array.rank);
}

/// A name in the source may be a word of C's, so the names are in a comment.
std::string c_declaration(const std::string& library, const Interface& function) {
  const auto meaning = [](const Interface::Array& array) {
    return fmt::format("{}{} of rank {}", array.name.empty() ? "" : array.name + ": ",
                       api::cpp_name(array.type), array.rank);
  };
  const std::string inputs =
      list(function.parameters, [](const auto&) { return std::string("const DLTensor*"); });
  const std::string results =
      list(function.results, [](const auto&) { return std::string("DLManagedTensor**"); });
  return fmt::format("/* ({0}) -> ({1}) */\nskel_status {2}({3});\nskel_status {2}{4}({3}, void* stream);\n",
                     list(function.parameters, meaning), list(function.results, meaning),
                     c_symbol(library, function.name), inputs + (inputs.empty() ? "" : ", ") + results,
                     stream_suffix);
}

std::string cpp_definition(const std::string& library, const Interface& function) {
  const std::string results = list(function.results, tensor_type);
  const std::string names = list(function.parameters, [](const auto& array) { return array.name; });
  return fmt::format(
      "inline {} {}({}) {{\n  return ::skel::detail::call_export<{}>(::{}{}{});\n}}\n\n",
      function.results.size() == 1 ? results : "::std::tuple<" + results + ">", function.name,
      list(function.parameters,
           [](const auto& array) { return "const " + tensor_type(array) + "& " + array.name; }),
      results, data_symbol(library, function.name), names.empty() ? "" : ", ", names);
}

}  // namespace

std::string library_header(const std::string& library, std::span<const Compiled> functions) {
  std::string for_c;
  std::string data;
  std::string for_cpp;
  for (const Compiled& function : functions) {
    for_c += c_declaration(library, function.interface);
    data += fmt::format("extern \"C\" skel_export {};\n", data_symbol(library, function.interface.name));
    for_cpp += cpp_definition(library, function.interface);
  }
  return fmt::format(
      R"({banner}#ifndef SKELC_{library}_H
#define SKELC_{library}_H

#include <skel/status.h>

#if !defined(__cplusplus) || __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#ifdef __cplusplus
extern "C" {{
#endif

/* The first of each pair returns when its results are ready. The second takes a CUstream or a cl_command_queue,
   and is queued in its order. Free a result by calling its deleter. */
{for_c}
#ifdef __cplusplus
}}
#endif
#endif

#if defined(__cplusplus) && __cplusplus >= 202002L
{includes}#include <skel/runtime/tensor.hpp>

{data}
namespace {library} {{

{for_cpp}}}  // namespace {library}
#endif

#endif
)",
      fmt::arg("banner", header_banner), fmt::arg("library", library),
      fmt::arg("includes",
               for_cpp.find("::std::complex<") == std::string::npos ? "" : "#include <complex>\n"),
      fmt::arg("for_c", for_c), fmt::arg("data", data), fmt::arg("for_cpp", for_cpp));
}

}  // namespace skel::skelc

#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "SkelCL/layer/call.h"
#include "compiler/frontend/frontend.hpp"
#include "compiler/skelcl/outline.hpp"
#include "skel/error.hpp"

namespace skelcl::detail {

namespace frontend = skel::frontend;
using skel::detail::ScalarType;

/// A skeleton's text, with the types and macros that SkelCL gives it.
class UserFunction {
 public:
  UserFunction(Signature signature, std::string text, std::string name);

  const Signature& signature() const { return signature_; }
  const std::string& text() const { return text_; }
  const std::string& name() const { return name_; }
  const frontend::Function& compiled() const { return *compiled_; }
  bool mentions(std::string_view word) const { return outline_.words.contains(word); }

  /// The whole source. `macros` precede the user's text, and may define `SKELCL_DEVICE_ID` and
  /// `SKELCL_WINDOW_SPACE`, which are otherwise 0 and `__global`.
  std::string source(std::string_view macros, std::string_view ending) const;

  /// Throws `Exception` unless a host's value can be one of the function's, which is `what`.
  template <class Exception>
  void check_value(std::string_view what, const ElementType& given, const frontend::Type& type,
                   skel::runtime::Passing passing = skel::runtime::Passing::Value) const {
    if (passing != skel::runtime::Passing::Value || !can_convert(given, type))
      fail<Exception>("{} is {}{} ({} bytes), but the host's type is {} ({} bytes)", what, type.value.name,
                      passing == skel::runtime::Passing::Value ? "" : "*", type.value.size, given.name,
                      given.size);
  }

  template <class Exception, class... Arguments>
  [[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) const {
    throw Exception(fmt::format("{} of '{}': {}", signature_.skeleton, name_,
                                fmt::format(message, std::forward<Arguments>(arguments)...)));
  }

 private:
  static bool can_convert(const ElementType& given, const frontend::Type& type);
  void check_signature() const;

  Signature signature_;
  std::string text_;
  std::string name_;
  /// The common definitions and the text, with SkelCL's types declared in them.
  std::string body_;
  Outline outline_;
  const frontend::Function* compiled_;
};

/// Whether it is one number, rather than a vector or a struct.
inline bool is_number(const ElementType& type) { return type.number != NumberKind::None && type.lanes == 1; }
inline bool is_number(const frontend::Type& type) { return type.value.scalar && type.length == 1; }

}  // namespace skelcl::detail

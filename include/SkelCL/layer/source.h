#pragma once

#include <istream>
#include <sstream>
#include <string>

// The text of users' functions, and what comes before each.
namespace skelcl {

class Source {
 public:
  Source() = default;
  Source(const char* text);
  Source(const std::string& text);
  /// Reads to the end. Throws if that gives nothing, as for a missing file.
  Source(std::istream& stream);
  Source(std::istream&& stream) : Source(stream) {}

  operator std::string() const { return text_; }
  /// Adds a newline and the text.
  void append(const std::string& text);

 private:
  std::string text_;
};

namespace detail {

/// Both give true, for a variable to be initialised with. Text that is there already is not added again.
bool add_common_definition(const std::string& text);
bool add_common_macro(const char* name, const std::string& value);
/// All that they have added, in order.
std::string common_definitions();

template <class T>
std::string printed(const T& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

}  // namespace detail
}  // namespace skelcl

#define SKELCL_DETAIL_PASTE(a, b) a##b
#define SKELCL_DETAIL_BEFORE_MAIN(number) \
  [[maybe_unused]] static const bool SKELCL_DETAIL_PASTE(skelcl_definition_, number)

/// Compiles the text as C++, and puts it before every user function.
#define SKELCL_COMMON_DEFINITION(...) \
  __VA_ARGS__ SKELCL_DETAIL_BEFORE_MAIN(__COUNTER__) = ::skelcl::detail::add_common_definition(#__VA_ARGS__);

/// Defines the name for every user function, as the host's value.
#define SKELCL_ADD_DEFINE(NAME)            \
  SKELCL_DETAIL_BEFORE_MAIN(__COUNTER__) = \
      ::skelcl::detail::add_common_macro(#NAME, ::skelcl::detail::printed(NAME));

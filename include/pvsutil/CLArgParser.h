#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace pvsutil {
namespace cmdline {

struct Description {
  explicit Description(std::string words) : text(std::move(words)) {}
  std::string text;
};

struct Short {
  explicit Short(char letter) : spelling{'-', letter} {}
  std::string spelling;
};

struct Long {
  explicit Long(const std::string& name) : spelling("--" + name) {}
  std::string spelling;
};

struct Flags {
  template <class... ShortOrLong>
  explicit Flags(const ShortOrLong&... flags) : spellings{flags.spelling...} {}
  std::vector<std::string> spellings;
};

}  // namespace cmdline

template <class T>
struct DefaultValue {
  T value;
};

class CLArgParser {
 public:
  /// An option, whatever its type.
  struct Entry {
    std::vector<std::string> spellings;
    std::string description;
    /// As printed. Without it, the option is mandatory.
    std::optional<std::string> usual;
    bool takes_value;
    /// Gives false for a bad value.
    std::function<bool(const std::string&)> set;
  };

  explicit CLArgParser(cmdline::Description description) : description_(std::move(description.text)) {}

  /// Takes what `Arg` gives, or pointers to that.
  template <class... Options>
  CLArgParser& add(const Options&... options) {
    (add_entry(entry_of(options)), ...);
    return *this;
  }

  /// Throws `std::invalid_argument`. For `--help`, it lists the options and ends the program.
  CLArgParser& parse(int count, const char* const* words);

 private:
  template <class Option>
  static const Entry& entry_of(const Option& option) {
    if constexpr (std::is_pointer_v<Option>)
      return option->entry();
    else
      return option.entry();
  }

  void add_entry(const Entry& entry);
  const Entry* find(const std::string& spelling) const;
  [[noreturn]] void show_help(const char* program) const;

  std::string description_;
  std::vector<Entry> entries_;
};

/// What `Arg` gives. Copies share the value.
template <class T>
class CommandLineOption {
 public:
  CommandLineOption(cmdline::Flags flags, cmdline::Description description, const std::optional<T>& usual)
      : value_(std::make_shared<T>(usual.value_or(T()))),
        entry_{std::move(flags.spellings), std::move(description.text), std::nullopt,
               !std::is_same_v<T, bool>,
               [value = value_](const std::string& text) { return read(text, *value); }} {
    if (!usual) return;
    std::ostringstream text;
    text << std::boolalpha << *usual;
    entry_.usual = text.str();
  }

  const T& getValue() const { return *value_; }
  operator const T&() const { return *value_; }
  friend std::ostream& operator<<(std::ostream& out, const CommandLineOption& option) {
    return out << *option.value_;
  }

  const CLArgParser::Entry& entry() const { return entry_; }

 private:
  static bool read([[maybe_unused]] const std::string& text, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = true;
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = text;
    } else {
      // A stream would wrap a negative number round.
      if (std::is_unsigned_v<T> && text.find('-') != std::string::npos) return false;
      std::istringstream stream(text);
      T found = T();
      if (char rest = 0; !(stream >> found) || stream >> rest) return false;
      value = found;
    }
    return true;
  }

  std::shared_ptr<T> value_;
  CLArgParser::Entry entry_;
};

namespace cmdline {

template <class T>
DefaultValue<T> Default(T value) {
  return {std::move(value)};
}

template <class T>
CommandLineOption<T> Arg(Flags flags, Description description) {
  return {std::move(flags), std::move(description), std::nullopt};
}
template <class T, class Given>
CommandLineOption<T> Arg(Flags flags, Description description, const DefaultValue<Given>& usual) {
  return {std::move(flags), std::move(description), static_cast<T>(usual.value)};
}

}  // namespace cmdline
}  // namespace pvsutil

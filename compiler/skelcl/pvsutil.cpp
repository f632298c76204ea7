#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string_view>

#include "pvsutil/Assert.h"
#include "pvsutil/CLArgParser.h"
#include "pvsutil/Logger.h"

namespace pvsutil {
namespace {

std::string spellings_of(const CLArgParser::Entry& entry) {
  std::string text;
  for (const std::string& spelling : entry.spellings) text += (text.empty() ? "" : ", ") + spelling;
  return text;
}

void set(const CLArgParser::Entry& entry, const std::string& flag, const std::string& value) {
  try {
    if (entry.set(value)) return;
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}: {}", flag, error.what()));
  }
  throw std::invalid_argument(fmt::format("{} cannot take the value \"{}\"", flag, value));
}

}  // namespace

constinit Logger defaultLogger;

void Logger::setOutput(std::ostream& output) {
  const std::lock_guard lock(mutex_);
  output_ = &output;
}

void Logger::write(const Line& line, const std::string& text) {
  constexpr std::array<std::string_view, 6> names{"LOG", "ERROR", "WARNING", "INFO", "DEBUG", "DEBUG_INFO"};
  const std::string_view path = line.file;
  const std::lock_guard lock(mutex_);
  *output_ << fmt::format("[{} {}:{}] {}\n", names.at(static_cast<std::size_t>(line.severity)),
                          path.substr(path.rfind('/') + 1), line.number, text)
           << std::flush;
}

void fail_assertion(const char* file, int line, const char* condition, const char* format, ...) {
  std::fprintf(stderr, "%s:%d: the assertion %s failed. ", file, line, condition);
  std::va_list values;
  va_start(values, format);
  std::vfprintf(stderr, format, values);
  va_end(values);
  std::fputc('\n', stderr);
  std::abort();
}

void CLArgParser::add_entry(const Entry& entry) {
  for (const std::string& spelling : entry.spellings)
    if (find(spelling) != nullptr)
      throw std::invalid_argument(fmt::format("two options have the flag {}", spelling));
  entries_.push_back(entry);
}

const CLArgParser::Entry* CLArgParser::find(const std::string& spelling) const {
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return std::ranges::count(entry.spellings, spelling) != 0; });
  return found != entries_.end() ? &*found : nullptr;
}

void CLArgParser::show_help(const char* program) const {
  std::cout << fmt::format("{}\n\nusage: {} [OPTION...]\n\n", description_, program);
  for (const Entry& entry : entries_)
    std::cout << fmt::format("  {:30}  {} ({})\n", spellings_of(entry) + (entry.takes_value ? " VALUE" : ""),
                             entry.description, entry.usual ? "default: " + *entry.usual : "mandatory");
  std::cout << fmt::format("  {:30}  Print this.\n", "--help") << std::flush;
  std::exit(0);
}

CLArgParser& CLArgParser::parse(int count, const char* const* words) {
  std::set<const Entry*> given;
  for (int i = 1; i < count; ++i) {
    const std::string flag = words[i];
    const Entry* const entry = find(flag);
    if (!entry && flag == "--help") show_help(words[0]);
    if (!entry) throw std::invalid_argument(fmt::format("there is no option \"{}\"; see --help", flag));
    if (entry->takes_value && ++i == count)
      throw std::invalid_argument(fmt::format("{} needs a value", flag));
    set(*entry, flag, entry->takes_value ? words[i] : "");
    given.insert(entry);
  }
  for (const Entry& entry : entries_)
    if (!entry.usual && !given.contains(&entry))
      throw std::invalid_argument(fmt::format("the option {} is mandatory; see --help", spellings_of(entry)));
  return *this;
}

}  // namespace pvsutil

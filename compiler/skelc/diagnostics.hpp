#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

namespace llvm {
class DILocation;
class Function;
}  // namespace llvm

// Messages about the user's source, in Clang's form.
namespace skel::skelc {

struct Place {
  Place() = default;
  Place(std::string path, unsigned line_number, unsigned column_number)
      : file(std::move(path)), line(line_number), column(column_number) {}
  explicit Place(const llvm::DILocation& location);

  /// Its absolute path.
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

Place place_of_definition(const llvm::Function& function);

enum class Severity : std::uint8_t { Error, Warning, Note };

/// Prints the message, and the line of source with a caret.
void report(Severity severity, const Place& place, std::string_view message);

/// Ends the run, once its errors have been printed.
struct Reported : std::exception {};

[[noreturn]] void reject(const Place& place, std::string_view message);

}  // namespace skel::skelc

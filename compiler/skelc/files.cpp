#include "compiler/skelc/files.hpp"

#include <clang/Basic/MakeSupport.h>
#include <fmt/core.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <tuple>

#include "skel/error.hpp"

namespace skel::skelc {

std::string read_file(const std::string& path) {
  const auto text = llvm::MemoryBuffer::getFile(path);
  if (!text) throw FileError(fmt::format("cannot read {}: {}", path, text.getError().message()));
  return (*text)->getBuffer().str();
}

void write_file(const std::string& path, std::string_view bytes) {
  // If this fails, so does the writing.
  std::ignore = llvm::sys::fs::create_directories(llvm::sys::path::parent_path(path));
  llvm::Error error = llvm::writeToOutput(path, [&](llvm::raw_ostream& out) {
    out << bytes;
    return llvm::Error::success();
  });
  if (error) throw FileError("cannot write " + llvm::toString(std::move(error)));
}

std::string dependency_rule(const std::string& output, const std::set<std::string>& inputs) {
  llvm::SmallString<0> rule;
  clang::quoteMakeTarget(output, rule);
  rule += ":";
  for (const std::string& input : inputs) {
    rule += " \\\n  ";
    clang::quoteMakeTarget(input, rule);
  }
  return (rule + "\n").str();
}

}  // namespace skel::skelc

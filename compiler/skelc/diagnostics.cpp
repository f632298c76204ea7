#include "compiler/skelc/diagnostics.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>

#include <filesystem>

namespace skel::skelc {

namespace fs = std::filesystem;

Place::Place(const llvm::DILocation& location)
    : Place(fs::path(location.getDirectory().str()) / location.getFilename().str(), location.getLine(),
            location.getColumn()) {}

Place place_of_definition(const llvm::Function& function) {
  const llvm::DISubprogram* definition = function.getSubprogram();
  if (definition == nullptr) return {};
  return {fs::path(definition->getDirectory().str()) / definition->getFilename().str(), definition->getLine(),
          1};
}

void report(Severity severity, const Place& place, std::string_view message) {
  const auto kind = severity == Severity::Error     ? llvm::SourceMgr::DK_Error
                    : severity == Severity::Warning ? llvm::SourceMgr::DK_Warning
                                                    : llvm::SourceMgr::DK_Note;
  const std::string nearby = fs::path(place.file).lexically_proximate(fs::current_path());
  const std::string name = nearby.starts_with("..") ? place.file : nearby;
  llvm::SourceMgr sources;
  llvm::SMLoc location;
  if (auto text = llvm::MemoryBuffer::getFile(name))
    location = sources.FindLocForLineAndColumn(sources.AddNewSourceBuffer(std::move(*text), {}), place.line,
                                               place.column);
  if (location.isValid())
    sources.PrintMessage(location, kind, message);
  else
    llvm::SMDiagnostic(name + ":" + std::to_string(place.line), kind, message).print(nullptr, llvm::errs());
}

void reject(const Place& place, std::string_view message) {
  report(Severity::Error, place, message);
  throw Reported();
}

}  // namespace skel::skelc

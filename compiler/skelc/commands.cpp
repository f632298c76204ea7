#include "compiler/skelc/commands.hpp"

#include <clang/Tooling/ArgumentsAdjusters.h>
#include <clang/Tooling/JSONCompilationDatabase.h>
#include <fmt/core.h>

#include <filesystem>

#include "compiler/skelc/files.hpp"
#include "skel/error.hpp"

namespace skel::skelc {
namespace {

namespace fs = std::filesystem;
namespace tooling = clang::tooling;

std::vector<tooling::CompileCommand> given_commands(const Options& options) {
  std::vector<tooling::CompileCommand> commands;
  if (options.database.empty()) {
    for (const std::string& file : options.files)
      commands.push_back({fs::current_path().string(), file, {"c++", "-x", "c++", file}, ""});
    return commands;
  }
  std::string error;
  const auto database = tooling::JSONCompilationDatabase::loadFromBuffer(read_file(options.database), error,
                                                                         tooling::JSONCommandLineSyntax::Gnu);
  if (!database) throw FileError(fmt::format("cannot read {}: {}", options.database, error));
  std::vector<std::string> files = options.files;
  if (files.empty()) {
    for (const std::string& file : database->getAllFiles())
      if (const auto text = llvm::MemoryBuffer::getFile(file))
        if ((*text)->getBuffer().contains("SKEL_EXPORT") || (*text)->getBuffer().contains("SKEL_FUNCTION"))
          files.push_back(file);
    if (files.empty())
      throw FileError(options.database + " has no file with a SKEL_EXPORT or a SKEL_FUNCTION");
    llvm::sort(files);
  }
  for (const std::string& file : files) {
    const auto found = database->getCompileCommands(fs::absolute(file).lexically_normal().string());
    if (found.empty()) throw FileError(fmt::format("{} has no command for {}", options.database, file));
    commands.push_back(found.front());
  }
  return commands;
}

std::vector<std::string> adjusted(const tooling::CompileCommand& command, const Options& options) {
  const fs::path programs = fs::canonical("/proc/self/exe").parent_path();
  // Device code is cut from the host's, so it must have no faster arithmetic, nor calls that a device lacks.
  const std::vector<std::string> ours{"-D__SKELC__",
                                      "-w",
                                      "-O0",
                                      "-fPIC",
                                      "-fwrapv",
                                      "-fno-fast-math",
                                      "-ffp-contract=off",
                                      "-fno-math-errno",
                                      "-fcx-fortran-rules",
                                      "-fno-sanitize=all",
                                      "-fno-stack-protector",
                                      "-fno-lto",
                                      "-fsyntax-only",
                                      "-resource-dir",
                                      programs / SKEL_CLANG_FROM_PROGRAMS,
                                      "-isystem",
                                      programs / SKEL_HEADERS_FROM_PROGRAMS};
  std::vector<std::string> words = command.CommandLine;
  for (const tooling::ArgumentsAdjuster& adjust :
       {tooling::getClangStripOutputAdjuster(), tooling::getClangStripDependencyFileAdjuster(),
        tooling::getInsertArgumentAdjuster("-std=c++20", tooling::ArgumentInsertPosition::BEGIN),
        tooling::getInsertArgumentAdjuster(options.flags, tooling::ArgumentInsertPosition::END),
        tooling::getInsertArgumentAdjuster(ours, tooling::ArgumentInsertPosition::END)})
    words = adjust(words, command.Filename);
  return words;
}

}  // namespace

std::vector<tooling::CompileCommand> commands_for(const Options& options) {
  std::vector<tooling::CompileCommand> commands = given_commands(options);
  for (tooling::CompileCommand& command : commands) command.CommandLine = adjusted(command, options);
  return commands;
}

}  // namespace skel::skelc

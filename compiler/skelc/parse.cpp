// GCC sees null pointers in these headers' inline functions, where there are none.
#pragma GCC diagnostic ignored "-Wnonnull"
#include <clang/AST/ASTContext.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Tooling/Tooling.h>
#include <fmt/core.h>
#include <llvm/Linker/Linker.h>

#include <filesystem>

#include "compiler/skelc/commands.hpp"
#include "compiler/skelc/declarations.hpp"
#include "compiler/skelc/files.hpp"
#include "skel/error.hpp"

namespace skel::skelc {
namespace {

namespace fs = std::filesystem;
namespace tooling = clang::tooling;

/// Goes after each file. The parser looks one token ahead, so it has finished the user's last declaration,
/// and is finishing the empty one, when it meets the pragma.
constexpr const char* ending = "\n\nstatic_assert(true);\n#pragma skelc_entries\n";

/// Continues the file with the driver for its exports, so that one parse is enough.
class EntriesPragma final : public clang::PragmaHandler {
 public:
  EntriesPragma(clang::CompilerInstance& compiler, Program& program)
      : PragmaHandler("skelc_entries"), compiler_(compiler), program_(program) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& /*name*/) override {
    preprocessor.DiscardUntilEndOfDirective();
    if (compiler_.getDiagnostics().hasErrorOccurred()) return;
    auto text =
        llvm::MemoryBuffer::getMemBufferCopy(collect_exports(compiler_.getASTContext(), program_), "<skelc>");
    preprocessor.EnterSourceFile(compiler_.getSourceManager().createFileID(
                                     std::move(text), clang::SrcMgr::C_System, 0, 0, introducer.Loc),
                                 nullptr, introducer.Loc);
  }

 private:
  clang::CompilerInstance& compiler_;
  Program& program_;
};

class AddToProgram final : public clang::ASTFrontendAction {
 public:
  AddToProgram(Program& program, std::string text) : program_(program), text_(std::move(text)) {}

 private:
  bool BeginInvocation(clang::CompilerInstance& compiler) override {
    compiler.getPreprocessorOpts().addRemappedFile(getCurrentFile(),
                                                   llvm::MemoryBuffer::getMemBuffer(text_).release());
    clang::CodeGenOptions& options = compiler.getCodeGenOpts();
    options.setDebugInfo(llvm::codegenoptions::DebugLineTablesOnly);
    options.DebugColumnInfo = true;
    options.DebugPrefixMap.clear();
    options.DisableO0ImplyOptNone = true;
    options.DiscardValueNames = true;
    return true;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    compiler.getPreprocessor().AddPragmaHandler(new EntriesPragma(compiler, program_));
    generator_ = clang::CreateLLVMCodeGen(compiler.getDiagnostics(), file, &compiler.getVirtualFileSystem(),
                                          compiler.getHeaderSearchOpts(), compiler.getPreprocessorOpts(),
                                          compiler.getCodeGenOpts(), *program_.context);
    return std::unique_ptr<clang::ASTConsumer>(generator_);
  }

  void EndSourceFileAction() override {
    const clang::CompilerInstance& compiler = getCompilerInstance();
    if (compiler.getDiagnostics().hasErrorOccurred()) return;
    const clang::SourceManager& sources = compiler.getSourceManager();
    for (const auto& entry : llvm::make_range(sources.fileinfo_begin(), sources.fileinfo_end())) {
      llvm::SmallString<256> path = entry.first.getName();
      sources.getFileManager().makeAbsolutePath(path);
      program_.files_read.insert(fs::weakly_canonical(path.str().str()));
    }
    for (llvm::Function& function : *generator_->GetModule())
      if (const auto* declaration = llvm::dyn_cast_if_present<clang::FunctionDecl>(
              generator_->GetDeclForMangledName(function.getName()));
          declaration != nullptr && !function.isDeclaration())
        label(function, *declaration);

    std::unique_ptr<llvm::Module> module(generator_->ReleaseModule());
    if (!program_.module)
      program_.module = std::move(module);
    else  // LLVM prints a clash of names, and exits.
      llvm::Linker::linkModules(*program_.module, std::move(module));
  }

  Program& program_;
  std::string text_;
  clang::CodeGenerator* generator_ = nullptr;
};

}  // namespace

Program parse(const Options& options) {
  Program program;
  if (!options.database.empty()) program.files_read.insert(fs::weakly_canonical(options.database));
  bool is_sound = true;
  for (const tooling::CompileCommand& command : commands_for(options)) {
    const std::string text =
        read_file(options.database.empty() ? command.Filename
                                           : (fs::path(command.Directory) / command.Filename).string());
    const llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> system = llvm::vfs::createPhysicalFileSystem();
    if (const std::error_code error = system->setCurrentWorkingDirectory(command.Directory))
      throw FileError(fmt::format("cannot enter {}: {}", command.Directory, error.message()));
    const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), system);
    auto action = std::make_unique<AddToProgram>(program, text + ending);
    is_sound &= tooling::ToolInvocation(command.CommandLine, std::move(action), files.get()).run();
  }
  if (!is_sound) throw Reported();
  return program;
}

}  // namespace skel::skelc

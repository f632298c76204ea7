#include "compiler/frontend/clang.hpp"

// GCC sees null pointers in these headers' inline functions, where there are none.
#pragma GCC diagnostic ignored "-Wnonnull"
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <fmt/core.h>
#include <llvm/IR/Module.h>

#include "compiler/frontend/embedded.hpp"
#include "runtime/vocabulary.hpp"

namespace skel::frontend {
namespace {

using runtime::Passing;

Passing passing_of(clang::QualType type) {
  if (!type->isPointerType()) return Passing::Value;
  switch (type->getPointeeType().getAddressSpace()) {
    case clang::LangAS::opencl_global: return Passing::Global;
    case clang::LangAS::opencl_constant: return Passing::Constant;
    case clang::LangAS::opencl_local: return Passing::Local;
    default: return Passing::Private;
  }
}

class Describer {
 public:
  explicit Describer(const clang::ASTContext& context) : context_(context) {}

  Definition describe(const clang::FunctionDecl& function) const {
    Definition definition{.name = function.getNameAsString(),
                          .is_kernel = function.hasAttr<clang::OpenCLKernelAttr>(),
                          .result = with_fields(function.getReturnType())};
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
      const clang::QualType type = parameter->getType();
      const Passing passing = passing_of(type);
      definition.parameters.push_back(
          {.name = parameter->getNameAsString(),
           .passing = passing,
           .type = with_fields(passing == Passing::Value ? type : type->getPointeeType()),
           .is_written = passing != Passing::Value && passing != Passing::Constant &&
                         !type->getPointeeType().isConstQualified()});
    }
    if (const auto* group = function.getAttr<clang::ReqdWorkGroupSizeAttr>())
      definition.required_group = {group->getXDim(), group->getYDim(), group->getZDim()};
    return definition;
  }

 private:
  Type without_fields(clang::QualType qualified) const {
    const clang::QualType type = qualified.getUnqualifiedType();
    Type described{.value = {.name = type.getAsString(context_.getPrintingPolicy())}};
    if (type->isIncompleteType()) return described;
    const clang::TypeInfoChars layout = context_.getTypeInfoInChars(type);
    described.value.size = static_cast<std::uint32_t>(layout.Width.getQuantity());
    described.value.alignment = static_cast<std::uint32_t>(layout.Align.getQuantity());
    const auto* vector = type->getAs<clang::VectorType>();
    if (vector != nullptr) described.length = vector->getNumElements();
    described.value.scalar = scalar_of(vector != nullptr ? vector->getElementType() : type, context_);
    return described;
  }

  Type with_fields(clang::QualType type) const {
    Type described = without_fields(type);
    if (type->isIncompleteType()) return described;
    if (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
      described.length = static_cast<std::uint32_t>(array->getZExtSize());
      described.fields.push_back(field("", 0, array->getElementType()));
    } else if (const clang::RecordDecl* record = type->getAsRecordDecl()) {
      for (const clang::FieldDecl* member : record->fields())
        described.fields.push_back(
            field(member->getNameAsString(), context_.getFieldOffset(member) / 8, member->getType()));
    }
    return described;
  }

  Field field(std::string name, std::uint32_t offset, clang::QualType type) const {
    const Passing passing = passing_of(type);
    return {std::move(name), offset, passing,
            passing == Passing::Value ? with_fields(type) : without_fields(type->getPointeeType())};
  }

  const clang::ASTContext& context_;
};

/// Clang's own action for this would link in all of LLVM's passes.
class EmitUnit final : public clang::ASTFrontendAction {
 public:
  EmitUnit(Unit& unit, llvm::LLVMContext& context) : unit_(unit), context_(context) {}

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    generator_ = clang::CreateLLVMCodeGen(compiler.getDiagnostics(), file, &compiler.getVirtualFileSystem(),
                                          compiler.getHeaderSearchOpts(), compiler.getPreprocessorOpts(),
                                          compiler.getCodeGenOpts(), context_);
    return std::unique_ptr<clang::ASTConsumer>(generator_);
  }

  void EndSourceFileAction() override {
    const clang::CompilerInstance& compiler = getCompilerInstance();
    if (compiler.getDiagnostics().hasErrorOccurred()) return;
    const clang::ASTContext& context = compiler.getASTContext();
    for (const clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
      const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
      if (function == nullptr || !function->doesThisDeclarationHaveABody()) continue;
      unit_.definitions.push_back(Describer(context).describe(*function));
      unit_.definitions.back().symbol = generator_->GetMangledName(function);
    }
    for (const llvm::Function& function : *generator_->GetModule())
      if (const clang::Decl* declaration = generator_->GetDeclForMangledName(function.getName()))
        note_place(function.getName(), context.getSourceManager().getPresumedLoc(declaration->getLocation()));
    unit_.module.reset(generator_->ReleaseModule());
  }

  void note_place(llvm::StringRef symbol, const clang::PresumedLoc& place) {
    if (place.isValid())
      unit_.places[symbol.str()] =
          fmt::format("{}:{}:{}", place.getFilename(), place.getLine(), place.getColumn());
  }

  Unit& unit_;
  llvm::LLVMContext& context_;
  clang::CodeGenerator* generator_ = nullptr;
};

}  // namespace

std::optional<ScalarType> scalar_of(clang::QualType type, const clang::ASTContext& context) {
  if (type->isBooleanType()) return ScalarType::Bool;
  if (!type->isIntegerType() && !type->isRealFloatingType()) return std::nullopt;
  const TypeClass kind = type->isRealFloatingType()                 ? TypeClass::Float
                         : type->isSignedIntegerOrEnumerationType() ? TypeClass::Signed
                                                                    : TypeClass::Unsigned;
  const auto bytes = context.getTypeSizeInChars(type).getQuantity();
  for (std::size_t i = 0; i < detail::scalar_types.size(); ++i)
    if (detail::scalar_types[i].kind == kind && detail::scalar_types[i].bytes == bytes)
      return static_cast<ScalarType>(i);
  return std::nullopt;
}

void Unit::reject(std::string_view symbol, std::string_view message) const {
  const auto place = places.find(symbol);
  throw CompileError(fmt::format("cannot build {}:\n{}: error: {}", file_name,
                                 place == places.end() ? file_name : place->second, message));
}

Unit run_clang(const runtime::Code& code, Purpose purpose, llvm::LLVMContext& context) {
  const std::vector<std::string> arguments = clang_arguments(code, purpose);
  std::vector<const char*> words;
  words.reserve(arguments.size());
  for (const std::string& argument : arguments) words.push_back(argument.c_str());

  std::string log;
  llvm::raw_string_ostream stream(log);
  Unit unit{.file_name = code.file_name};
  EmitUnit action(unit, context);
  const codegen::Owned<clang::CompilerInstance> compiler(new clang::CompilerInstance);
  clang::DiagnosticsEngine silent(new clang::DiagnosticIDs, new clang::DiagnosticOptions,
                                  new clang::IgnoringDiagConsumer);
  clang::CompilerInvocation::CreateFromArgs(compiler->getInvocation(), words, silent);
  compiler->createDiagnostics(new clang::TextDiagnosticPrinter(stream, &compiler->getDiagnosticOpts()));
  compiler->setVerboseOutputStream(std::make_unique<llvm::raw_null_ostream>());

  clang::PreprocessorOptions& preprocessor = compiler->getPreprocessorOpts();
  const auto supply = [&](const std::string& name, std::string_view text) {
    preprocessor.addRemappedFile(name, llvm::MemoryBuffer::getMemBuffer(text, name).release());
    return name;
  };
  const std::string own_prelude = prelude(purpose);
  preprocessor.Includes = {supply("/<skel>/opencl-c-base.h", opencl_c_header()),
                           supply("/<skel>/prelude.h", own_prelude)};
  // To Clang, a dash is the standard input.
  const std::string main_file = supply(code.file_name == "-" ? "./-" : code.file_name, code.text);
  compiler->getFrontendOpts().Inputs = {clang::FrontendInputFile(main_file, clang::Language::OpenCL)};

  if (!compiler->ExecuteAction(action) || !unit.module)
    throw CompileError(fmt::format("cannot build {}:\n{}", code.file_name, log));
  return unit;
}

}  // namespace skel::frontend

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/codegen/llvm_scope.hpp"
#include "compiler/frontend/arguments.hpp"
#include "compiler/frontend/frontend.hpp"

namespace clang {
class ASTContext;
class QualType;
}  // namespace clang

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

// All that needs Clang's headers, which are slow to compile.
namespace skel::frontend {

/// A function that the text defines.
struct Definition {
  std::string name;
  std::string symbol;
  bool is_kernel = false;
  Type result;
  /// A pointer `is_written` unless it points at constants.
  std::vector<FunctionParameter> parameters;
  std::optional<runtime::Extents3> required_group;
};

struct Unit {
  std::string file_name;
  codegen::Owned<llvm::Module> module;
  std::vector<Definition> definitions;
  /// By symbol, as "file:line:column". A built-in function has the place of its first use.
  std::map<std::string, std::string, std::less<>> places;

  /// Throws `CompileError` with the place of that function.
  [[noreturn]] void reject(std::string_view symbol, std::string_view message) const;
};

std::optional<ScalarType> scalar_of(clang::QualType type, const clang::ASTContext& context);

/// Unoptimised LLVM IR for tidy source. Throws `CompileError` with Clang's messages.
Unit run_clang(const runtime::Code& code, Purpose purpose, llvm::LLVMContext& context);

}  // namespace skel::frontend

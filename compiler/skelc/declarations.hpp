#pragma once

#include <string>

#include "compiler/skelc/program.hpp"

namespace clang {
class ASTContext;
class FunctionDecl;
}  // namespace clang

// What skelc reads in Clang's syntax tree.
namespace skel::skelc {

/// Adds a file's exports to the program, and gives the C++ text of their entries. Mistakes go to Clang's
/// diagnostics.
std::string collect_exports(clang::ASTContext& context, Program& program);

/// Gives the function those of `user_attribute` and `function_attribute` that it should have.
void label(llvm::Function& function, const clang::FunctionDecl& declaration);

}  // namespace skel::skelc

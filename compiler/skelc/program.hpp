#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "compiler/skelc/diagnostics.hpp"
#include "compiler/skelc/options.hpp"
#include "runtime/exports/format.hpp"

namespace skel::skelc {

/// A `SKEL_EXPORT` function.
struct Export {
  std::string name;
  Place place;
  std::vector<runtime::exports::Interface::Array> parameters;
  std::size_t number;

  /// The symbol of the generated function that calls it with nodes.
  std::string entry() const { return "skelc_entry_" + std::to_string(number); }
};

/// Ends the name of the second C function of each export, which takes a stream.
inline constexpr const char* stream_suffix = "_on_stream";

/// On the functions that are the user's own, rather than skel's or the system's.
inline constexpr llvm::StringLiteral user_attribute = "skelc-user";
/// On each `SKEL_FUNCTION`. If it takes and gives only numbers, the value has a letter for the result and for
/// each parameter: 'a' plus the `ScalarType`.
inline constexpr llvm::StringLiteral function_attribute = "skelc-function";

/// The user's files as one unoptimised module for the host, with line tables.
struct Program {
  std::unique_ptr<llvm::LLVMContext> context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module;
  std::vector<Export> exports;
  std::set<std::string> files_read;
};

/// Throws `Reported` after Clang's diagnostics, or `FileError`.
Program parse(const Options& options);

}  // namespace skel::skelc

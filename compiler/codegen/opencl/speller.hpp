#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <set>
#include <string>

namespace skel::codegen::opencl {

/// Spells types, values and memory accesses in OpenCL C.
///
/// LLVM's integers have any width and no sign. Each is held, extended with zeros, in the smallest unsigned
/// type that fits, and computed on as `uint` or `ulong`: C would promote narrower ones to `int`, which may
/// not overflow. Pointers are to bytes.
class Speller {
 public:
  explicit Speller(const llvm::Function& kernel) : kernel_(kernel) {}

  const llvm::DataLayout& layout() const { return kernel_.getParent()->getDataLayout(); }

  std::string type(const llvm::Type* type);
  /// What qualifies memory in that address space, with a space after it.
  std::string_view qualifier(const llvm::Type* pointer) const;

  /// Gives `value` a new name that starts with `prefix`, which is what it is spelled as from now on.
  std::string name(const llvm::Value& value, char prefix);
  /// A name, a literal, or an expression in parentheses.
  std::string value(const llvm::Value* value);
  /// An integer as `uint` or `ulong`, and as `int` or `long`.
  std::string as_unsigned(const llvm::Value* integer);
  std::string as_signed(const llvm::Value* integer);
  /// An integer expression reduced to the width of `integer`.
  std::string wrap(const llvm::Type* integer, const std::string& expression);

  std::string load(const llvm::LoadInst& load);
  std::string store(const llvm::StoreInst& store);

  /// The types that accesses use, which the source must define first.
  std::string typedefs() const;
  bool uses_double() const { return uses_double_; }

  [[noreturn]] void unsupported(const llvm::Value& value) const;

 private:
  struct Access;

  [[noreturn]] void unsupported(const llvm::Type& type) const;
  [[noreturn]] void unsupported(std::string_view construct) const;
  std::string constant(const llvm::Constant& constant);
  std::string address(const llvm::Value* pointer);
  std::string pointer_to(const llvm::Type* pointee, const Access& access);

  const llvm::Function& kernel_;
  llvm::DenseMap<const llvm::Value*, std::string> names_;
  llvm::SmallDenseMap<char, int> counts_;
  std::set<std::string> accessed_types_;
  bool uses_double_ = false;
};

}  // namespace skel::codegen::opencl

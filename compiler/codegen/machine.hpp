#pragma once

#include <memory>
#include <string>

#include "compiler/codegen/back_end.hpp"

namespace llvm {
class TargetMachine;
}

namespace skel::codegen {

struct Processor {
  std::string triple;
  std::string name;
  std::string features;

  bool operator==(const Processor&) const = default;
};

/// The names that LLVM has for processors of that triple.
std::vector<std::string_view> processor_names(const std::string& triple);

/// The sole use of an LLVM target machine. Making one costs a good part of a compilation, and they are not
/// thread-safe, so they are lent from a pool.
class Machine {
 public:
  /// Throws `CompileError` if LLVM does not know the processor.
  explicit Machine(const Processor& processor);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  const llvm::TargetMachine& get() const;
  /// Gives the module this machine's triple and data layout.
  void configure(llvm::Module& module) const;
  /// Leaves out the optional passes of the target that have the `skipped` names.
  std::string emit(llvm::Module& module, CodeForm form, llvm::ArrayRef<llvm::StringLiteral> skipped = {});

 private:
  struct Entry;
  struct Pool;

  std::unique_ptr<Entry> entry_;
};

}  // namespace skel::codegen

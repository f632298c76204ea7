#pragma once

#include <map>
#include <string>

#include "compiler/frontend/clang.hpp"
#include "compiler/frontend/guards.hpp"
#include "skel/math_mode.hpp"

namespace skel::frontend {

/// Turns functions of a unit into work-item code.
class Flattener {
 public:
  /// Completes the unit's module with the built-in functions that it calls.
  Flattener(Unit& unit, Math mode, OutOfRange out_of_range);

  /// The function, with all that it calls inlined. Throws `CompileError` if that is undefined or recursive.
  llvm::Function& flatten(const Definition& definition);

 private:
  enum class State : std::uint8_t { Open, Flat };

  void inline_callees(llvm::Function& function);
  void check_callee(const llvm::Function& caller, const llvm::Function* callee) const;

  Unit& unit_;
  std::map<const llvm::Function*, State> states_;
};

/// Whether every target has that intrinsic of LLVM's. Clang's `__builtin_` functions reach the others.
bool is_portable(unsigned id);

/// Bitcode with a flat function, and only what it uses of its module.
std::string extract_bitcode(const llvm::Function& function);

}  // namespace skel::frontend

#pragma once

#include <llvm/ADT/SetVector.h>

#include <optional>

namespace llvm {
class Function;
class GlobalValue;
}  // namespace llvm

namespace skel::skelc {

/// A function, with the functions and the constants that it needs.
using Closure = llvm::SetVector<const llvm::GlobalValue*>;

/// Gives nothing if the function cannot run on a device, and then has reported each cause at the user's line.
std::optional<Closure> check_for_devices(const llvm::Function& function);

}  // namespace skel::skelc

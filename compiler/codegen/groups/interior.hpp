#pragma once

namespace llvm {
class Function;
class Value;
}  // namespace llvm

namespace skel::codegen::groups {

/// Switches off the lanes from `remaining` on, an `i32` that is an argument or is computed in the entry block
/// from those. If it is null, all lanes run.
///
/// With `may_copy`, it also adds a copy of the body for the *interior*: the full vectors whose lanes agree on
/// every test of their ids, such as `i < n`, and which no clamp or wrap of an id affects. That copy needs no
/// masks for those, and its accesses stay consecutive.
void guard_lanes(llvm::Function& function, llvm::Value* remaining, unsigned lanes, bool may_copy);

}  // namespace skel::codegen::groups

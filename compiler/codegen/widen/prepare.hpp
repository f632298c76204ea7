#pragma once

namespace llvm {
class Function;
}

namespace skel::codegen {

/// Rewrites what a front end makes, and skel's own lowering does not, into the forms that `widen` makes good
/// code of. Operations on vectors and aggregates become operations on their parts, each of which may then be
/// uniform or consecutive by itself. Copies and fills become loads and stores, so that private memory can be
/// interleaved. Type-based aliasing is dropped, since users pun types.
///
/// The function may take and return anything. Its module needs the target's data layout.
void prepare_for_widening(llvm::Function& function);

}  // namespace skel::codegen

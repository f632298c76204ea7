#pragma once

#include "skel/math_mode.hpp"

namespace llvm {
class Module;
}

// OpenCL C's built-in functions. skel defines those that concern work-items and memory, those that the array
// language has too, and conversions; and it splits vector forms into scalar ones. The rest are libclc's.
namespace skel::frontend {

/// Gives a body to each of skel's own that the module declares.
void define_built_ins(llvm::Module& module, Math mode);

/// Links in those of libclc's that the module declares. A module that needs none does not pay for it.
void link_libclc(llvm::Module& module);

}  // namespace skel::frontend

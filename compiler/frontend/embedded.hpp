#pragma once

#include <string_view>

// Files of the LLVM project that are built in, since a machine that only runs skel has none of them. A zero
// byte follows each. `NOTICE` gives their licences.
namespace skel::frontend {

/// Clang's `opencl-c-base.h`: the types and macros of OpenCL C.
std::string_view opencl_c_header();

/// The built-in functions that come from libclc.
std::string_view libclc_bitcode();

}  // namespace skel::frontend

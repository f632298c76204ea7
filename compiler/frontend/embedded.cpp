#include "compiler/frontend/embedded.hpp"

#define SKEL_EMBED(name, file)                                                           \
  asm(".pushsection .rodata\n.balign 16\n" #name "_begin:\n.incbin \"" file "\"\n" #name \
      "_end:\n"                                                                          \
      ".byte 0\n.popsection");                                                           \
  extern "C" [[gnu::visibility("hidden")]] const char name##_begin[], name##_end[]

SKEL_EMBED(skel_opencl_c_header, SKEL_OPENCL_C_HEADER);
SKEL_EMBED(skel_libclc, SKEL_LIBCLC_PART);

namespace skel::frontend {

std::string_view opencl_c_header() { return {+skel_opencl_c_header_begin, +skel_opencl_c_header_end}; }

std::string_view libclc_bitcode() { return {+skel_libclc_begin, +skel_libclc_end}; }

}  // namespace skel::frontend

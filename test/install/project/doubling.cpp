#include <emmintrin.h>  // One of Clang's own headers, which skelc brings.

#include <skel/skel.hpp>

SKEL_EXPORT skel::Array<int> apply(skel::Input<int, 1> x) { return FACTOR * x; }

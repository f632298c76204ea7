// Internal names must not hide public ones, whichever header comes first.
//
// RUN: %syntax %s

#include <skel/random.hpp>
// This comment keeps the formatter from sorting them.
#include <skel/distribution.hpp>

skel::Array<float> spread(const skel::Array<float>& x, const skel::Distribution& how) {
  return distribute(x, how);
}

// A graph that depends on a size or on a value is an error at that line, and nothing is written.
// RUN: rm -f %t.o; not skelc %s -o %t 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: test ! -e %t.o

#include <skel/skel.hpp>

using namespace skel;

SKEL_EXPORT Array<float> branches(Input<float, 1> x) {
  // CHECK: sizes.cpp:[[@LINE+1]]:16: error: this takes an extent for a plain number
  if (x.size() > 100) return x;
  return -x;
}

float inverse(std::int64_t count) { return 1.0f / static_cast<float>(count); }

SKEL_EXPORT Array<float> converts(Input<float, 2> x) {
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: this takes an extent for a plain number
  const float share = inverse(x.shape()[1]);
  return x * share;
}

// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: this takes an extent for a plain number
SKEL_EXPORT Array<int> peeks(Input<int, 1> x) { return x + static_cast<int>(x.size().hint()); }

SKEL_EXPORT Array<float> reads(Input<float, 1> x, Input<float, 0> gain) {
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a function that is compiled ahead of time cannot evaluate or read
  const float value = item(gain);
  return x * value;
}

// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a function that is compiled ahead of time cannot evaluate or read
SKEL_EXPORT Array<float> filters(Input<float, 1> x) { return filter(x, x > 0); }

// CHECK: :[[@LINE+2]]:{{[0-9]+}}: error: sum: axis 1 is out of range
// CHECK: note: as skelc called 'never_fits' with x {
SKEL_EXPORT Array<float> never_fits(Input<float, 1> x) { return sum(x, 1); }

float unmarked(float x) { return x; }
// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}mark it SKEL_FUNCTION
SKEL_EXPORT Array<float> maps(Input<float, 1> x) { return map(unmarked, x); }

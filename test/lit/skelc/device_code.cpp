// What cannot run on a device is an error at its line.
// RUN: rm -f %t.o; not skelc %s --embed -o %t 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: test ! -e %t.o

#include <cassert>
#include <cstdio>
#include <skel/exports.hpp>
#include <stdexcept>
#include <vector>

// CHECK: device_code.cpp:[[@LINE+4]]:22: error: memory cannot be allocated on a device
// CHECK-NEXT: {{^}}  std::vector<float> copies(n, x);
// CHECK-NEXT: {{^}}                     ^
SKEL_FUNCTION void allocates(float x, int n) {
  std::vector<float> copies(n, x);
  // CHECK: device_code.cpp:[[@LINE+2]]:1: error: memory cannot be allocated
  // CHECK: device_code.cpp:[[@LINE-3]]:1: note: 'allocates(float, int)' is a SKEL_FUNCTION
}

// CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a device has no input or output
SKEL_FUNCTION int prints(int n) { return std::printf("%d", n); }

SKEL_FUNCTION int throws(int n) {
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: exceptions cannot be thrown on a device
  if (n < 0) throw std::domain_error("negative");
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a device cannot end the program; for assert, define NDEBUG
  assert(n < 9);
  return n;
}

int is_even(int n);
// CHECK: :[[@LINE+2]]:{{[0-9]+}}: error: 'is_odd(int)' is recursive
SKEL_FUNCTION int is_odd(int n) { return n == 0 ? 0 : is_even(n - 1); }
int is_even(int n) { return n == 0 ? 1 : is_odd(n - 1); }

float gain = 2;
float elsewhere(float x);

SKEL_FUNCTION float reaches_out(float x, float (*function)(float)) {
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'gain' is in the host's memory; make it constexpr
  x *= gain;
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'elsewhere(float)' is not defined in the files
  x = elsewhere(x);
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a device has no long double
  x = static_cast<float>(x * 0.1L);
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a device cannot call a virtual function, or through a pointer
  return function(x);
}

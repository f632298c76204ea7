// RUN: not skelc %s -o %t 2>&1 | FileCheck %s --implicit-check-not=error:

#include <skel/exports.hpp>

using namespace skel;

// CHECK: signatures.cpp:[[@LINE+1]]:55: error: a parameter of an exported function must be an Input<T, Rank>
SKEL_EXPORT Array<float> scale(Input<float, 1>, float gain) { return {gain}; }

// CHECK: :[[@LINE+1]]:19: error: an exported function must return an array, or a std::tuple of arrays
SKEL_EXPORT float number() { return 1; }

template <class T>
// CHECK: :[[@LINE+1]]:22: error: SKEL_EXPORT is for a plain function
SKEL_EXPORT Array<T> generic(Input<T, 1> x) {
  return x;
}

SKEL_EXPORT Array<int> same(Input<int, 1> x) { return x; }
// CHECK: :[[@LINE+1]]:24: error: 'same' is exported twice
SKEL_EXPORT Array<int> same(Input<int, 2> x) { return x; }
// CHECK: :[[@LINE+1]]:24: error: 'same_on_stream' clashes with 'same'
SKEL_EXPORT Array<int> same_on_stream(Input<int, 1> x) { return x; }

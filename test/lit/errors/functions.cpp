// Misuse of user functions and of indices. As in misuse.cpp, each gets one error that says what to write
// instead.
//
// RUN: not %clang_syntax %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: <%t
// RUN: not %syntax %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: <%t
// RUN: FileCheck %s --check-prefix=SHORT <%t
// SHORT-NOT: candidate

#include <skel/skel.hpp>
#include <tuple>

using namespace skel;

void values(const Val<float>& f, const Val<int>& i) {
  // CHECK: error: {{.*}}different element types; convert one with cast<T>(x)
  auto mixed = f + i;
  // CHECK: error: {{.*}}a floating-point scalar cannot take {{.*}}cast<float>(x)
  auto halved = i * 0.5;
  // CHECK: error: {{.*}}the element-wise forms are minimum(a, b) and maximum(a, b)
  auto rectified = max(i, 0);
  // CHECK: error: {{.*}}one element for each part of the state
  for_loop(0, 3, [](auto, auto a, auto b) { return a + b; }, f, f);
}

void arrays(const Array<float>& f, const Array<bool>& b, const Array<int>& i) {
  // CHECK: error: {{.*}}indices need integer elements; convert with cast<int>(x)
  Array gathered = take(f, f);
  // CHECK: error: {{.*}}needs bool elements; compare, as in x != 0
  Array kept = filter(f, i);
  // CHECK: error: {{.*}}bool arrays have no arithmetic; convert with cast<int>(x)
  Array running = cumsum(b);
  // CHECK: error: {{.*}}uniform and normal give real floats; for integers, use random::integers
  Array dice = random::uniform<int>({3}, 1);
  // CHECK: error: {{.*}}random::integers needs an integer type and bounds
  Array reals = random::integers<float>({3}, 0, 6, 1);
}

// The compiler reaches these checks only at the end of the file.
void deferred(const Array<float>& f, const Val<int>& i, const Window<float>& w) {
  // CHECK: error: {{.*}}a stencil's offsets are host integers; for others, use at(x, border, i...)
  auto neighbour = w(i);
  // CHECK: error: {{.*}}cannot steer if, while or ?:; use select(condition, a, b)
  Array magnitudes = map([](auto v) { return v < 0 ? -v : v; }, f);
}

// The mistakes that a newcomer is likeliest to make. With either compiler each gets one error: a sentence,
// with no long type before it. A template is checked once, so no two cases use the same types.
//
// RUN: not %syntax %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=candidate <%t
// RUN: not grep -E 'error: .{80,}skel: ' %t
// RUN: not %clang_syntax %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=candidate <%t
// RUN: not grep -E 'error: .{80,}skel: ' %t

#include <cmath>
#include <iostream>
#include <skel/skel.hpp>

using namespace skel;

void types(const Array<float>& f, const Array<double>& d, const Array<int>& i) {
  // CHECK: error: {{.*}}skel: these arrays have different element types; convert one with cast<T>(x).
  Array mixed = f + d;
  // CHECK: error: {{.*}}skel: a floating-point scalar cannot take an integer or bool array's type
  Array halved = i * 0.5;
  // CHECK: error: {{.*}}skel: name the element type, as in zeros<float>(shape).
  Array untyped = zeros({3});
}

void indices(const Array<float>& f, const Array<int>& i) {
  // CHECK: error: {{.*}}skel: arrays are indexed with parentheses, as in x(i, j)
  Array first = f[0];
  // CHECK: error: {{.*}}skel: x(i) takes no array; use take(x, indices), or filter(x, mask) for a mask.
  Array positive = f(f > 0);
  // CHECK: error: {{.*}}skel: x(i) takes host indices; to read at a Val, use at(x, i).
  Array gathered = map([&](auto k) { return f(k); }, i);
  // CHECK: error: {{.*}}skel: a window is read with parentheses, as in w(0, -1).
  Array centre = stencil([](auto w) { return w[0]; }, f, 1, border::clamp);
}

void functions(const Array<float>& f) {
  // CHECK: error: {{.*}}skel: a skeleton passes Vals, not numbers; declare the lambda's parameters auto.
  Array typed = map([](float v) { return v * v; }, f);
  // CHECK: error: {{.*}}skel: this function must take one auto parameter for each array.
  Array binary = map([](auto a, auto b) { return a + b; }, f);
  // CHECK: error: {{.*}}skel: a function that combines elements must take two auto parameters.
  Array total = reduce([](auto a) { return a; }, 0, f);
  // CHECK: error: {{.*}}skel: a stencil's function must take one auto parameter, the window.
  Array slope = stencil([](auto left, auto right) { return right - left; }, f, 1, border::clamp);
  // CHECK: error: {{.*}}skel: generate's function must take one auto parameter for each axis.
  Array squares = generate({3}, [](int k) { return k * k; });
  // CHECK: error: {{.*}}skel: this function must return a Val, a number or a std::tuple of those.
  Array nothing = map([](auto v) { v += 1; }, f);
  // CHECK: error: {{.*}}skel: the function comes first, as in map(f, x).
  Array swapped = map(f, [](auto v) { return -v; });
}

void loops(const Val<float>& v) {
  // CHECK: error: {{.*}}skel: for_loop's body must take the counter, then one auto parameter for each part
  for_loop(0, 3, [](auto state) { return state + 1; }, v);
  // CHECK: error: {{.*}}skel: while_loop's condition and body must take one auto parameter for each part
  while_loop([](auto a) { return a < 9; }, [](auto a, auto b) { return std::tuple{b, a}; }, v, v);
  // CHECK: error: {{.*}}skel: these values have different element types; {{.*}} as 0.0f rather than 0.
  for_loop(0, 3, [&](auto, auto total) { return total + v; }, 0);
  // CHECK: error: {{.*}}skel: these values have different element types; {{.*}} as 0.0f rather than 0.
  for_loop(0, 3, [&](auto, auto) { return v; }, 0.0);
}

// Compilers reach these checks only at the end of the file.
void deferred(const Array<float>& f, const Array<double>& d, const Val<double>& v) {
  auto tripled = f * 3;
  // CHECK: error: {{.*}}skel: this variable holds an expression, which cannot change; declare it as Array
  tripled = tripled + 1;
  // CHECK: error: {{.*}}skel: an array is not a condition; use item(all_of(x))
  if (f > 1) return;
  // CHECK: error: {{.*}}skel: a Val is not known while it is traced, so it cannot steer if, while or ?:
  if (v < 0) return;
  // CHECK: error: {{.*}}skel: an array is not a host number; {{.*}} sqrt(x) rather than std::sqrt(x).
  auto root = std::sqrt(d);
  // CHECK: error: {{.*}}skel: an array is not a host number; use item(x) to read one
  auto total = static_cast<float>(sum(f));
  // CHECK: error: {{.*}}skel: a Val is not a host number; {{.*}} sqrt(v) rather than std::sqrt(v).
  auto sine = std::sin(v);
  // CHECK: error: {{.*}}skel: a Val is not a host number; use cast<T>(v) to convert
  auto whole = static_cast<int>(v);
  // CHECK: error: {{.*}}skel: a Val is not known while it is traced; return it, and print the resulting
  std::cout << v;
}

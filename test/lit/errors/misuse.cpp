// Each misuse gets one error, which says what to write instead. They share a file because the headers take
// most of the time, and no two use the same types, because a template is checked once.
//
// RUN: not %clang_syntax %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: <%t
// RUN: not %syntax %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: <%t
//
// However deep the templates, the whole report has a few lines for each error, and no list of candidates.
// RUN: FileCheck %s --check-prefix=SHORT <%t
// SHORT-NOT: candidate
// RUN: awk '/error:/ { errors++ } END { exit NR > 12 * errors }' %t

#include <algorithm>
#include <skel/skel.hpp>
#include <vector>

using namespace skel;

void mixed_types(const Array<float>& f, const Array<double>& d, const Array<int>& i) {
  // CHECK: error: {{.*}}different element types; convert one with cast<T>(x)
  Array sum_of_two = f + d;
  // CHECK: error: {{.*}}different element types; convert one with cast<T>(x)
  Array chosen = select(f > 0, i, f * 2);
  // CHECK: error: {{.*}}different element types; convert one with cast<T>(x)
  Array joined = concat({f, i + 1});
  // CHECK: error: {{.*}}a floating-point scalar cannot take {{.*}}cast<float>(x)
  Array halved = i * 0.5;
}

void wrong_kind_of_type(const Array<bool>& b, const Array<int>& i, const Array<long>& l,
                        const Array<float>& f) {
  // CHECK: error: {{.*}}bool arrays have no arithmetic; convert with cast<int>(x)
  Array both = b + b;
  // CHECK: error: {{.*}}bool arrays have no arithmetic; use count(x)
  Array total = sum(b);
  // CHECK: error: {{.*}}needs float or double elements; convert with cast<float>(x)
  Array sine = sin(i);
  // CHECK: error: {{.*}}needs float or double elements; convert with cast<float>(x)
  Array average = mean(l);
  // CHECK: error: {{.*}}bit operations need integer elements
  Array bits = f & f;
  // CHECK: error: {{.*}}needs bool elements; compare, as in x != 0
  Array how_many = count(i);
  // CHECK: error: {{.*}}bit_cast needs two number types of one size
  Array wider = bit_cast<double>(f);
}

void extrema(const Array<float>& f, const Array<double>& d, const Array<int>& i) {
  using namespace std;
  // CHECK: error: {{.*}}the element-wise forms are minimum(a, b) and maximum(a, b)
  Array rectified = max(f, 0.0f);
  // CHECK: error: {{.*}}the element-wise forms are minimum(a, b) and maximum(a, b)
  Array lesser = min(d, d);
  // CHECK: error: {{.*}}the element-wise forms are minimum(a, b) and maximum(a, b)
  Array capped = min(3, i);
}

void assignments(Array<float> f, Array<int> i) {
  // CHECK: error: {{.*}}deleted
  // CHECK: A slice is a value: write x.set({indices}, value)
  f(0) = 1.0f;
  // CHECK: error: {{.*}}a slice is a value; write x.set({indices}, value)
  i(0) += 1;
  auto doubled = f * 2;
  // CHECK: error: {{.*}}declare it as Array, not auto
  doubled += 1;
  // CHECK: error: {{.*}}an index is an integer, all, newaxis or range
  Array part = f(0.5);
}

void host_memory() {
  // CHECK: error: {{.*}}borrow needs memory that outlives the call
  Array dangling = borrow(std::vector<int>(3));
}

// The compiler reaches these checks only at the end of the file.
void deferred(Array<float> f, const Array<short>& s, std::vector<double>& doubles) {
  // CHECK: error: {{.*}}a floating-point scalar cannot take {{.*}}cast<float>(x)
  Array padded = pad(s, {1}, border::constant(0.5f));
  // CHECK: error: {{.*}}different element types; convert one with cast<T>(x)
  f = s;
  auto tripled = f * 3;
  // CHECK: error: {{.*}}declare it as Array, not auto
  tripled = tripled + 1;
  // CHECK: error: {{.*}}copy_to needs a range of the array's element type
  copy_to(f, doubles);
  // CHECK: error: {{.*}}an array is not a condition; use item(all_of(x))
  if (f > 1) return;
}

// What makes no sense for complex numbers gets one error. As in misuse.cpp, no two cases share a template.
//
// RUN: not %syntax %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: <%t

#include <skel/skel.hpp>

using namespace skel;

void misuse(const Array<std::complex<float>>& z, const Array<std::complex<double>>& w,
            const Array<float>& f) {
  // CHECK: error: {{.*}}complex numbers have no order; use abs(z)
  Array lesser = z < z;
  // CHECK: error: {{.*}}complex numbers have no order
  Array sorted = sort(w);
  // CHECK: error: {{.*}}complex numbers have no order
  Array running = cummax(z);
  // CHECK: error: {{.*}}this needs real elements
  Array whole = floor(z);
  // CHECK: error: {{.*}}has no one real value; use real(z)
  Array dropped = cast<float>(z);
  // CHECK: error: {{.*}}a complex scalar cannot take a real array's type
  Array turned = f * std::complex(0.0f, 1.0f);
  // CHECK: error: {{.*}}needs complex elements
  Array angle = arg(f);
}

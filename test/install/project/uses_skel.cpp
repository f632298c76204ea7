#include <skel/skel.hpp>

int main() {
  const skel::Array<float> x{1, 2, 3};
  return skel::item(skel::sum(x * x)) == 14 ? 0 : 1;
}

// The row `headers` times the compiling of this file.

#include <cstdio>
#include <skel/skel.hpp>

using namespace skel;

int main() {
  const Array x = random::uniform<float>({512, 512}, 1);
  const Array y = linspace(0.0f, 1.0f, 512);
  const Array z = x * y + 3.0f * sqrt(x);

  const Array e = exp(z - max(z, 1, keepdims));
  const Array softmax = e / sum(e, 1, keepdims);

  const Array smooth = 0.5f * (softmax(all, range(0, -1)) + softmax(all, range(1, last)));
  const Array clipped = map([](auto v) { return select(v > 0.002f, v, 0.0f); }, smooth);

  std::printf("%g\n", item(sum(clipped)));
}

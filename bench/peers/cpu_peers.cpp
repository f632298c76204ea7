// Times hand-fused OpenMP loops and Eigen at the CPU's sizes. Use: cpu_peers [row...]
// Build: g++ -std=c++20 -O3 -march=native -mprefer-vector-width=512 -ffast-math -fopenmp -DNDEBUG
//            -I/usr/include/eigen3
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

#include "rows.hpp"

#if __has_include(<Eigen/Dense>)
#include <Eigen/Dense>
#include <unsupported/Eigen/SpecialFunctions>
using Vec = Eigen::Map<Eigen::ArrayXf>;
using Mat = Eigen::Map<Eigen::Array<float, -1, -1, Eigen::RowMajor>>;
#define WITH_EIGEN(...) __VA_ARGS__
#else
#define WITH_EIGEN(...) nullptr
#endif

constexpr long length = 1 << 26, side = 8192;
volatile float sink;

float* filled(unsigned seed) {
  auto* p = static_cast<float*>(aligned_alloc(1 << 21, 4 * length));
  madvise(p, 4 * length, MADV_HUGEPAGE);
#pragma omp parallel for
  for (long i = 0; i < length; ++i) {
    unsigned h = (i + seed) * 2654435761u;
    h = (h ^ h >> 15) * 2246822519u;
    p[i] = 0.5f + (h ^ h >> 13) * 0x1p-32f;
  }
  return p;
}

double now_ms() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

template <class F>
double median_ms(F f, int reps = 1) {
  double t[7];
  f();
  for (double& x : t) {
    x = now_ms();
    for (int r = 0; r < reps; ++r) {
      f();
      asm volatile("" ::: "memory");
    }
    x = (now_ms() - x) / reps;
  }
  std::sort(t, t + 7);
  return t[3];
}

template <class H, class E>
void row(const char* name, H hand, E eigen, int reps = 1) {
  if (!is_chosen(name)) return;
  printf("%s hand %g\n", name, median_ms(hand, reps));
  if constexpr (!std::is_null_pointer_v<E>) printf("%s eigen %g\n", name, median_ms(eigen, reps));
}

#define FOR_EACH _Pragma("omp parallel for simd")
#define FOR_ROWS _Pragma("omp parallel for")

int main(int argc, char** argv) {
  chosen_rows.assign(argv + 1, argv + argc);
  float *a = filled(1), *b = filled(77777), *c = filled(1234567), *o = filled(0), *q = filled(0);
#ifdef EIGEN_WORLD_VERSION
  Vec vec_a(a, length), vec_b(b, length), vec_o(o, length);
  Mat mat_a(a, side, side), mat_b(b, side, side), mat_o(o, side, side);
#endif
  row(
      "copy",
      [&] {
        FOR_ROWS for (long i = 0; i < 16; ++i)
            memcpy(o + i * (length / 16), a + i * (length / 16), length / 4);
      },
      WITH_EIGEN([&] { vec_o = vec_a; }));
  row(
      "triad", [&] { FOR_EACH for (long i = 0; i < length; ++i) o[i] = a[i] + 3.f * b[i]; },
      WITH_EIGEN([&] { vec_o = vec_a + 3.f * vec_b; }));
  row(
      "black-scholes",
      [&] {
        FOR_EACH for (long i = 0; i < length / 4; ++i) {
          const float vt = .3f * sqrtf(c[i]), d1 = (logf(a[i] / b[i]) + .065f * c[i]) / vt,
                      disc = b[i] * expf(-.02f * c[i]);
          o[i] =
              a[i] * (.5f + .5f * erff(d1 * .70710678f)) - disc * (.5f + .5f * erff((d1 - vt) * .70710678f));
          q[i] = o[i] - a[i] + disc;
        }
      },
      WITH_EIGEN([&] {
        Vec s(a, length / 4), k(b, length / 4), t(c, length / 4), call(o, length / 4), put(q, length / 4);
        auto vt = .3f * t.sqrt();
        auto d1 = ((s / k).log() + .065f * t) / vt;
        auto disc = k * (-.02f * t).exp();
        call =
            s * (.5f + .5f * (d1 * .70710678f).erf()) - disc * (.5f + .5f * ((d1 - vt) * .70710678f).erf());
        put = call - s + disc;
      }));
  row(
      "distance",
      [&] {
        float s = 0;
#pragma omp parallel for reduction(+ : s)
        for (long i = 0; i < length; ++i) s += (a[i] - b[i]) * (a[i] - b[i]);
        sink = s;
      },
      WITH_EIGEN([&] { sink = (vec_a - vec_b).square().sum(); }));
  row(
      "column-sum",
      [&] {
        float s[side] = {};
#pragma omp parallel for reduction(+ : s[ : side])
        for (long r = 0; r < side; ++r)
          for (long j = 0; j < side; ++j) s[j] += a[r * side + j];
        memcpy(o, s, sizeof s);
      },
      WITH_EIGEN([&] { Mat(o, 1, side) = mat_a.colwise().sum(); }));
  row(
      "transpose-add",
      [&] {
        FOR_ROWS for (long top = 0; top < side; top += 64) for (long left = 0; left < side; left += 64) {
          float t[64][64];
          for (long j = 0; j < 64; ++j)
            for (long i = 0; i < 64; ++i) t[i][j] = b[(left + j) * side + top + i];
          for (long i = 0; i < 64; ++i)
            for (long j = 0; j < 64; ++j)
              o[(top + i) * side + left + j] = a[(top + i) * side + left + j] + t[i][j];
        }
      },
      WITH_EIGEN([&] { mat_o = mat_a + mat_b.transpose(); }));
  row(
      "scan",
      [&] {
        float s = 0;
#pragma omp simd reduction(inscan, + : s)
        for (long i = 0; i < length; ++i) {
          s += a[i] * b[i];
#pragma omp scan inclusive(s)
          o[i] = s;
        }
      },
      nullptr);
  row(
      "softmax",
      [&] {
        FOR_ROWS for (long r = 0; r < length / 4096; ++r) {
          const float* x = a + r * 4096;
          float *y = o + r * 4096, top = x[0], s = 0;
          for (int j = 0; j < 4096; ++j) top = std::max(top, x[j]);
          for (int j = 0; j < 4096; ++j) s += y[j] = expf(x[j] - top);
          for (int j = 0; j < 4096; ++j) y[j] /= s;
        }
      },
      WITH_EIGEN([&] {
        for (long r = 0; r < length / 4096; ++r) {
          Vec x(a + r * 4096, 4096), y(o + r * 4096, 4096);
          y = (x - x.maxCoeff()).exp();
          y /= y.sum();
        }
      }));
  row(
      "jacobi",
      [&] {
        FOR_ROWS for (long r = 1; r < side - 1; ++r) for (long j = 1; j < side - 1; ++j) o[r * side + j] =
            .25f *
            (a[(r - 1) * side + j] + a[(r + 1) * side + j] + a[r * side + j - 1] + a[r * side + j + 1]);
      },
      WITH_EIGEN([&] {
        long n = side - 2;
        mat_o.block(1, 1, n, n) = .25f * (mat_a.block(0, 1, n, n) + mat_a.block(2, 1, n, n) +
                                          mat_a.block(1, 0, n, n) + mat_a.block(1, 2, n, n));
      }));
  row(
      "heat",
      [&] {
        for (long k = 1; k <= 16; ++k) {
          const float* u = k == 1 ? a : k % 2 ? o : q;
          float* v = k % 2 ? q : o;
          FOR_ROWS for (long r = k; r < side - k; ++r) for (long j = k; j < side - k; ++j) v[r * side + j] =
              .25f *
              (u[(r - 1) * side + j] + u[(r + 1) * side + j] + u[r * side + j - 1] + u[r * side + j + 1]);
        }
      },
      nullptr);
  row(
      "edges",
      [&] {  // rolling rows, as a tuned Halide schedule has them
        FOR_ROWS for (long top = 0; top < side - 6; top += 128) {
          std::vector<float> rows(4 * side);
          float* v = &rows[3 * side];
          for (long r = top; r < std::min(top + 130, side - 4); ++r) {
            const float* u = a + r * side;
            float* g = &rows[r % 3 * side];
#pragma omp simd
            for (long j = 0; j < side; ++j)
              v[j] =
                  (u[j] + u[4 * side + j] + 4 * (u[side + j] + u[3 * side + j]) + 6 * u[2 * side + j]) / 16;
#pragma omp simd
            for (long j = 0; j < side - 4; ++j)
              g[j] = (v[j] + v[j + 4] + 4 * (v[j + 1] + v[j + 3]) + 6 * v[j + 2]) / 16;
            if (r < top + 2) continue;
            const float *n = &rows[(r - 2) % 3 * side], *m = &rows[(r - 1) % 3 * side];
#pragma omp simd
            for (long j = 0; j < side - 6; ++j) {
              const float gx = n[j + 2] + 2 * m[j + 2] + g[j + 2] - n[j] - 2 * m[j] - g[j],
                          gy = g[j] + 2 * g[j + 1] + g[j + 2] - n[j] - 2 * n[j + 1] - n[j + 2];
              o[(r - 2) * side + j] = sqrtf(gx * gx + gy * gy);
            }
          }
        }
      },
      nullptr);
  row(
      "nbody",
      [&] {
        constexpr long n = 16384;
        const float* w = a + n;
        FOR_ROWS for (long i = 0; i < n; ++i) {
          float x = 0, y = 0, z = 0;
          for (long j = 0; j < n; ++j) {
            const float dx = a[j] - a[i], dy = b[j] - b[i], dz = c[j] - c[i],
                        r = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 1e-4f), s = w[j] * r * r * r;
            x += dx * s, y += dy * s, z += dz * s;
          }
          o[i] = x, o[n + i] = y, o[2 * n + i] = z;
        }
      },
      nullptr);
  row(
      "nearest",
      [&] {  // b holds the centres transposed, 32 x 256
        FOR_ROWS for (long p = 0; p < 1 << 18; ++p) {
          float d[256] = {};
          for (int k = 0; k < 32; ++k)
            for (int j = 0; j < 256; ++j) {
              const float e = a[p * 32 + k] - b[k * 256 + j];
              d[j] += e * e;
            }
          float best = d[0];
          int at = 256;
          for (const float x : d) best = std::min(best, x);
          for (int j = 0; j < 256; ++j) at = std::min(at, d[j] == best ? j : 256);
          o[p] = at;
        }
      },
      nullptr);
  row(
      "small",
      [&] {
        for (int i = 0; i < 1024; ++i) {
          float x = a[i];
          for (int k = 0; k < 5; ++k) x = x * b[i] + 1;
          o[i] = x;
        }
      },
      WITH_EIGEN([&] {
        Vec x(a, 1024), y(b, 1024);
        Vec(o, 1024) = ((((x * y + 1) * y + 1) * y + 1) * y + 1) * y + 1;
      }),
      10000);
}

// Hand-written kernels for the workloads where no library is near the floor. They show schedules that work.
// Use: hand_peers [row...]
// Build: nvcc -O3 -arch=sm_90 -std=c++17 -fmad=false
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include "rows.hpp"

constexpr int S = 16384, V = 4, ROWS = 256;

// Stencil chains: a warp walks down a strip of 32 * V columns. Earlier rows of every stage stay in
// registers and neighbours in the row come by shuffle, so each stage narrows the valid strip.
struct Row {
  float v[V];
  __device__ float operator[](int i) const { return i < V ? v[i] : __shfl_down_sync(~0u, v[i % V], i / V); }
};

template <int HALO, class Step>
__device__ void walk(const float* in, float* out, Step step) {
  constexpr int USED = (32 * V - HALO) / V * V, SIDE = S - HALO;
  int lane = threadIdx.x % 32, x = (blockIdx.x * 4 + threadIdx.x / 32) * USED + lane * V,
      top = blockIdx.y * ROWS;
  auto load = [&](int y) { return *reinterpret_cast<const float4*>(in + min(y, S - 1) * S + min(x, S - V)); };
  float4 next[4] = {load(top), load(top + 1), load(top + 2), load(top + 3)};
  for (int base = top; base < top + ROWS + HALO; base += 4) {
#pragma unroll
    for (int u = 0; u < 4; ++u) {
      Row r = step(Row{{next[u].x, next[u].y, next[u].z, next[u].w}});
      next[u] = load(base + u + 4);
      int y = base + u - HALO;
      if (y >= top && y < min(top + ROWS, SIDE) && lane * V < USED)
        for (int i = 0; i < V; i += 2)
          if (x + i < SIDE) *reinterpret_cast<float2*>(out + y * SIDE + x + i) = {r.v[i], r.v[i + 1]};
    }
  }
}

__global__ void __launch_bounds__(128) heat(const float* in, float* out) {
  Row up[16] = {}, mid[16] = {};
  walk<32>(in, out, [&](Row down) {
#pragma unroll
    for (int k = 0; k < 16; ++k) {
      Row r, centre;
      for (int i = 0; i < V; ++i) centre.v[i] = down[i + 1];
      for (int i = 0; i < V; ++i) r.v[i] = .25f * (up[k].v[i] + centre.v[i] + mid[k][i] + mid[k][i + 2]);
      for (int i = 0; i < V; ++i) up[k].v[i] = mid[k][i + 1];
      mid[k] = down, down = r;
    }
    return down;
  });
}

__device__ __host__ float blur(float a, float b, float c, float d, float e) {
  return .0625f * a + .25f * b + .375f * c + .25f * d + .0625f * e;
}
__device__ __host__ float sobel(const float* n, const float* m, const float* s) {
  float gx = n[2] + 2 * m[2] + s[2] - n[0] - 2 * m[0] - s[0],
        gy = s[0] + 2 * s[1] + s[2] - n[0] - 2 * n[1] - n[2];
  return sqrtf(gx * gx + gy * gy);
}

__global__ void __launch_bounds__(128) edges(const float* in, float* out) {
  float h[5][V] = {}, g[3][V + 2] = {};
  walk<6>(in, out, [&](Row u) {
    float w[V + 4];
    Row b, r;
    for (int i = 0; i < V + 4; ++i) w[i] = u[i];
    for (int i = 0; i < V; ++i) {
      for (int k = 0; k < 4; ++k) h[k][i] = h[k + 1][i];
      h[4][i] = blur(w[i], w[i + 1], w[i + 2], w[i + 3], w[i + 4]);
      b.v[i] = blur(h[0][i], h[1][i], h[2][i], h[3][i], h[4][i]);
    }
    for (int i = 0; i < V + 2; ++i) g[0][i] = g[1][i], g[1][i] = g[2][i], g[2][i] = b[i];
    for (int i = 0; i < V; ++i) r.v[i] = sobel(g[0] + i, g[1] + i, g[2] + i);
    return r;
  });
}

// All-pairs: the right side goes through shared memory, and each value read serves several rows in registers.
constexpr int BODIES = 65536;
__global__ void __launch_bounds__(256) nbody(const float* p, float* out) {
  __shared__ float4 tile[256];
  __shared__ float part[8][3][128];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  float own[4][3], f[4][3] = {};
  for (int r = 0; r < 4; ++r)
    for (int c = 0; c < 3; ++c) own[r][c] = p[c * BODIES + blockIdx.x * 128 + r * 32 + lane];
  for (int j = threadIdx.x; j < BODIES; j += 256) {
    tile[threadIdx.x] = {p[j], p[BODIES + j], p[2 * BODIES + j], p[3 * BODIES + j]};
    __syncwarp();
#pragma unroll 8
    for (int k = 0; k < 32; ++k) {
      float4 q = tile[warp * 32 + k];
      for (int r = 0; r < 4; ++r) {
        float dx = q.x - own[r][0], dy = q.y - own[r][1], dz = q.z - own[r][2], s;
        asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(s) : "f"(fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, 1e-4f)))));
        s = q.w * s * s * s;
        f[r][0] = fmaf(dx, s, f[r][0]), f[r][1] = fmaf(dy, s, f[r][1]), f[r][2] = fmaf(dz, s, f[r][2]);
      }
    }
    __syncwarp();
  }
  for (int r = 0; r < 4; ++r)
    for (int c = 0; c < 3; ++c) part[warp][c][r * 32 + lane] = f[r][c];
  __syncthreads();
  for (int i = threadIdx.x; i < 384; i += 256) {
    float s = 0;
    for (int w = 0; w < 8; ++w) s += part[w][i / 128][i % 128];
    out[i / 128 * BODIES + blockIdx.x * 128 + i % 128] = s;
  }
}

__global__ void __launch_bounds__(128) nearest(const float4* points, const float4* centres, float* out) {
  __shared__ float4 c[256 * 8];
  for (int i = threadIdx.x; i < 256 * 8; i += 128) c[i] = centres[i];
  __syncthreads();
  int first = blockIdx.x * 256 + threadIdx.x, at[2] = {};
  float4 p[2][8];
  float best[2] = {INFINITY, INFINITY};
  for (int r = 0; r < 2; ++r)
    for (int k = 0; k < 8; ++k) p[r][k] = points[(first + r * 128) * 8 + k];
#pragma unroll 2
  for (int j = 0; j < 256; ++j)
    for (int r = 0; r < 2; ++r) {
      float d = 0;
      for (int k = 0; k < 8; ++k) {
        float4 q = c[j * 8 + k];
        for (float e : {p[r][k].x - q.x, p[r][k].y - q.y, p[r][k].z - q.z, p[r][k].w - q.w})
          d = fmaf(e, e, d);
      }
      if (d < best[r]) best[r] = d, at[r] = j;
    }
  for (int r = 0; r < 2; ++r) out[first + r * 128] = at[r];
}

/// Times `launch`, then compares a sample of its `count` outputs with `want(i)`.
template <class Launch, class Want>
void report(const char* name, float* out, int count, Launch launch, Want want) {
  if (!is_chosen(name)) return;
  cudaEvent_t from, to;
  cudaEventCreate(&from), cudaEventCreate(&to), cudaMemset(out, 0xff, 4ul * count);
  float ms[21];
  for (float& m : ms)
    cudaEventRecord(from), launch(), cudaEventRecord(to), cudaEventSynchronize(to),
        cudaEventElapsedTime(&m, from, to);
  std::sort(ms, ms + 21);
  int wrong = 0;
  for (long k = 0; k < 500; ++k) {
    int i = count - 1 - k * 2654435761 % count;
    float got;
    cudaMemcpy(&got, out + i, 4, cudaMemcpyDeviceToHost);
    double expected = want(i);
    wrong += !(std::abs(got - expected) <= 1e-3 * std::abs(expected) + (count == 3 * BODIES ? 1 : 1e-6));
  }
  const cudaError_t error = cudaGetLastError();
  if (error || wrong)
    fprintf(stderr, "hand_peers: %s: %d of 500 wrong (%s)\n", name, wrong, cudaGetErrorString(error));
  else
    printf("%s hand %g\n", name, ms[10]);
}

int main(int argc, char** argv) {
  chosen_rows.assign(argv + 1, argv + argc);
  std::vector<float> a(S * S);
  for (unsigned i = 0, h; i < a.size(); ++i)
    h = i * 2654435761u, h = (h ^ h >> 15) * 2246822519u, a[i] = .5f + (h ^ h >> 13) * 0x1p-32f;
  float *in, *out;
  cudaMalloc(&in, 4ul * S * S), cudaMalloc(&out, 4ul * S * S),
      cudaMemcpy(in, a.data(), 4ul * S * S, cudaMemcpyHostToDevice);
  report(
      "heat", out, (S - 32) * (S - 32), [&] { heat<<<dim3(S / 384 + 1, S / ROWS), 128>>>(in, out); },
      [&](int i) {
        float t[33][33];
        for (int y = 0; y < 33; ++y) std::copy_n(&a[(i / (S - 32) + y) * S + i % (S - 32)], 33, t[y]);
        for (int n = 31; n > 0; n -= 2)
          for (int y = 0; y < n; ++y)
            for (int x = 0; x < n; ++x)
              t[y][x] = .25f * (t[y][x + 1] + t[y + 2][x + 1] + t[y + 1][x] + t[y + 1][x + 2]);
        return t[0][0];
      });
  report(
      "edges", out, (S - 6) * (S - 6), [&] { edges<<<dim3(S / 480 + 1, S / ROWS), 128>>>(in, out); },
      [&](int i) {
        float h[7][3], g[3][3];
        for (int y = 0; y < 7; ++y)
          for (int x = 0; x < 3; ++x) {
            const float* u = &a[(i / (S - 6) + y) * S + i % (S - 6) + x];
            h[y][x] = blur(u[0], u[1], u[2], u[3], u[4]);
          }
        for (int y = 0; y < 3; ++y)
          for (int x = 0; x < 3; ++x)
            g[y][x] = blur(h[y][x], h[y + 1][x], h[y + 2][x], h[y + 3][x], h[y + 4][x]);
        return sobel(g[0], g[1], g[2]);
      });
  report(
      "nbody", out, 3 * BODIES, [&] { nbody<<<BODIES / 128, 256>>>(in, out); },
      [&](int i) {
        double f = 0;
        for (int j = 0; j < BODIES; ++j) {
          double d[3], r = 1e-4;
          for (int c = 0; c < 3; ++c) d[c] = a[c * BODIES + j] - a[c * BODIES + i % BODIES], r += d[c] * d[c];
          f += d[i / BODIES] * a[3 * BODIES + j] / (r * std::sqrt(r));
        }
        return f;
      });
  report(
      "nearest", out, 1 << 20, [&] { nearest<<<4096, 128>>>((float4*)in, (float4*)(in + (1 << 25)), out); },
      [&](int i) {
        float d[256] = {};
        for (int j = 0; j < 256; ++j)
          for (int k = 0; k < 32; ++k) {
            float e = a[i * 32 + k] - a[(1 << 25) + j * 32 + k];
            d[j] = fmaf(e, e, d[j]);
          }
        return std::min_element(d, d + 256) - d;
      });
}

// What one work-item may do, which the CPU must then do in vectors, against values that the host works out.

#include <algorithm>
#include <bit>
#include <cstring>

#include "test/kernels/kernels.hpp"

namespace skel::test {
namespace {

/// A prime, so that the last vector is partly empty.
constexpr int count = 1009;

/// Defines `int name(int x, int id)` for the host, and keeps its text as `name_text`.
#define SKEL_IN_BOTH_LANGUAGES(name, ...)                                 \
  int name(int x, int id) __VA_ARGS__ constexpr const char* name##_text = \
      "int f(int x, int id) " #__VA_ARGS__;

void compare(const std::string& text, int (*function)(int, int)) {
  const Program program(text + R"(
    kernel void apply(global int* out, global const int* in) {
      int id = get_global_id(0);
      out[id] = f(in[id], id);
    })");
  EXPECT_EQ(
      results_of<int>(program, "apply", {.global = count}, count, buffer_of(tabulate(count, scrambled))),
      tabulate(count, [&](int id) { return function(scrambled(id), id); }));
}

// clang-format off
SKEL_IN_BOTH_LANGUAGES(jumps, {
  int steps = 0;
  if (x % 2 == 0) goto halve;
grow:
  x = 3 * x + 1;
  if (++steps > 40 + id % 8) return -x;
halve:
  x /= 2;
  switch (x % 7) {
    case 0: if (x == 0) return steps; steps += 2; break;
    case 3: case 5: steps += 3; goto grow;
    case 4: return x + steps;
    default: break;
  }
  if (x % 2 == 0) goto halve;
  goto grow;
})

SKEL_IN_BOTH_LANGUAGES(arrays, {
  int sorted[40] = {0};
  short few[5] = {3, 1, 4, 1, 5};
  for (int i = 0; i < 10 + id % 30; ++i) {
    const int next = x * (i + 7) % 101;
    int place = i;
    for (; place > 0 && sorted[place - 1] > next; --place) sorted[place] = sorted[place - 1];
    sorted[place] = next;
    few[next % 5] += 2;
  }
  return sorted[x % 40] + 1000 * few[id % 5];
})

SKEL_IN_BOTH_LANGUAGES(records, {
  struct Record { char tag; long wide; float parts[3]; } all[6], spare = {9, 8, {7, 6, 5}};
  for (int i = 0; i < 6; ++i) {
    all[i] = spare;
    all[i].wide = x * i;
    all[i].parts[(x + i) % 3] = (float)id;
  }
  struct Record* chosen = x % 3 == 0 ? &spare : all + x % 6;
  for (int i = 0; i < id % 4; ++i) chosen = chosen->wide % 2 == 0 ? all + i : &spare;
  chosen->tag += 1;
  all[id % 6] = *chosen;
  union { unsigned words[4]; unsigned char bytes[16]; } punned = {{1, 2, 3, 4}};
  punned.bytes[x % 16] = (unsigned char)id;
  return (int)(all[x % 5].wide + all[id % 3].tag + (int)all[x % 6].parts[id % 3] + punned.words[id % 4] % 1000);
})

SKEL_IN_BOTH_LANGUAGES(early_exit, {
  int sum = 0;
  for (int i = x; i < 1000; ++i) {
    if (i < id) break;
    sum += i;
  }
  return sum;
})
// clang-format on

SKEL_CORE_TEST(WorkItems, GotosAndSwitches) { compare(jumps_text, jumps); }
SKEL_TEST(WorkItems, AnExitThatOnlyTheFirstTripCanTake) { compare(early_exit_text, early_exit); }
SKEL_TEST(WorkItems, PrivateArrays) { compare(arrays_text, arrays); }
SKEL_TEST(WorkItems, StructsPointersAndUnions) { compare(records_text, records); }

SKEL_TEST(WorkItems, VectorTypesAndConstantTables) {
  compare(R"(
    constant int4 table[3] = {(int4)(1, 2, 3, 4), (int4)(5, 6, 7, 8), (int4)(9, 10, 11, 12)};
    int f(int x, int id) {
      int4 kept[3] = {0, 0, 0}, sum = 0;
      for (int i = 0; i < id % 5; ++i) {
        sum = sum.wxyz + table[(x + i) % 3];
        kept[i % 3] = x > 500 ? sum : -sum;
      }
      uchar4 bytes = as_uchar4(x * 65793).wzyx;
      long joined = as_long(sum.s02);
      int3 three = select(sum.xyz, (int3)(id), sum.xyz > 20);
      return kept[x % 3][id % 4] + as_int(bytes) % 1000 + (int)(joined >> 32) + three.x + three.z;
    })",
          [](int x, int id) {
            std::array<std::array<int, 4>, 3> kept{};
            std::array<int, 4> sum{};
            for (int i = 0; i < id % 5; ++i) {
              std::ranges::rotate(sum, sum.begin() + 3);
              for (int part = 0; part < 4; ++part) {
                sum[part] += 4 * ((x + i) % 3) + part + 1;
                kept[i % 3][part] = x > 500 ? sum[part] : -sum[part];
              }
            }
            const auto swapped = static_cast<int>(__builtin_bswap32(x * 65793));
            return kept[x % 3][id % 4] + swapped % 1000 + sum[2] + (sum[0] > 20 ? id : sum[0]) +
                   (sum[2] > 20 ? id : sum[2]);
          });
}

SKEL_TEST(WorkItems, VectorsInMemory) {
  const std::vector<float> in = tabulate(16 * count, [](int i) { return static_cast<float>(scrambled(i)); });
  for (const int width : {2, 4, 16}) {
    const Program program(R"(
      kernel void move(global float* results, global const float* operands, int n) {
        global VECTOR *out = (global VECTOR*)results, *in = (global VECTOR*)operands;
        int i = get_global_id(0);
        if (i >= n) return;
        VECTOR own = in[i], far = in[i * 7 % n];
        if (own.x > 300) own += in[i * 5 % n];
        if (i % 3 != 0) out[i] = own * 2 + far.y;
        out[n + i * 2 % n] = own;
        if (far.x > 500) out[2 * n + i * 3 % n] = far;
      })",
                          {.compiler_arguments = "-D VECTOR=float" + std::to_string(width)});
    std::vector<float> expected(3 * width * count);
    for (int i = 0; i < count; ++i) {
      const auto at = [&](int factor, int part) { return i * factor % count * width + part; };
      for (int part = 0; part < width; ++part) {
        const float own = in[at(1, part)] + (in[at(1, 0)] > 300 ? in[at(5, part)] : 0);
        if (i % 3 != 0) expected[at(1, part)] = own * 2 + in[at(7, 1)];
        expected[width * count + at(2, part)] = own;
        if (in[at(7, 0)] > 500) expected[2 * width * count + at(3, part)] = in[at(7, part)];
      }
    }
    EXPECT_EQ(results_of<float>(program, "move", {.global = 1024}, expected.size(), buffer_of(in), count),
              expected)
        << "with " << width << " elements";
  }
}

struct Settings {
  char shift;
  std::array<int, 30> table;
};

struct Particle {
  int x, y, z;
  bool operator==(const Particle&) const = default;
};

SKEL_TEST(WorkItems, StructsByValueAndInBuffers) {
  if (on("opencl")) GTEST_SKIP() << "PoCL lets work-items change one another's copies of a struct";
  const Program program(R"(
    typedef struct { char shift; int table[30]; } Settings;
    typedef struct { int x, y, z; } Particle;
    kernel void update(global Particle* out, global const Particle* in, Settings read, Settings changed) {
      int i = get_global_id(0);
      changed.table[i % 30] += i;
      out[i] = in[get_global_size(0) - 1 - i];
      out[i].y += read.table[i % 29] + read.shift + changed.table[i % 15];
    })");
  Settings settings{.shift = 3};
  std::ranges::copy(tabulate(30, scrambled), settings.table.begin());
  const auto particle = [](int i) { return Particle{i, scrambled(i), -i}; };
  const auto expected = [&](int i) {
    Particle result = particle(count - 1 - i);
    result.y += scrambled(i % 29) + 3 + scrambled(i % 15) + (i % 30 < 15 ? i : 0);
    return result;
  };
  EXPECT_EQ(results_of<Particle>(program, "update", {.global = count}, count,
                                 buffer_of(tabulate(count, particle)), settings, settings),
            tabulate(count, expected));
}

SKEL_TEST(WorkItems, CompareAndSwap) {
  const Program program(R"(
    kernel void add(global float* out) {
      volatile global int* word = (volatile global int*)out + get_global_id(0) % 3;
      int seen = *word, expected;
      do {
        expected = seen;
        seen = atomic_cmpxchg(word, expected, as_int(as_float(expected) + 0.5f));
      } while (seen != expected);
    })");
  EXPECT_EQ(results_of<float>(program, "add", {.global = 3000}, 3), std::vector(3, 500.0F));
}

SKEL_TEST(WorkItems, BordersOfEveryKind) {
  const Program program(R"(
    kernel void stencil(global int* out, global const int* in, int width, int height) {
      uint i = get_global_id(0);
      if (i >= width * height) return;
      int x = (int)i % width, y = (int)i / width;
      global const int* row = in + (size_t)y * width;
      int sum = row[clamp(x - 2, 0, width - 1)] + 2 * row[(x + 3) % width] + 3 * row[abs(x - 1)];
      sum += 5 * row[x == width - 1 ? 0 : x + 1] + 7 * in[min(y + 1, height - 1) * width + x];
      if (i > 0) sum += 11 * in[i - 1];
      if (x > 4 && y != 0) sum += 13 * in[i - width - 5];
      out[i] = sum;
    })");
  for (const int width : {2, 17, 64, 203}) {
    constexpr int height = 9;
    const auto expected = [&](int i) {
      const int x = i % width;
      const int y = i / width;
      const auto row = [&](int column) { return scrambled(y * width + column); };
      return row(std::max(x - 2, 0)) + 2 * row((x + 3) % width) + 3 * row(std::abs(x - 1)) +
             5 * row((x + 1) % width) + 7 * scrambled(std::min(y + 1, height - 1) * width + x) +
             (i > 0 ? 11 * scrambled(i - 1) : 0) + (x > 4 && y != 0 ? 13 * scrambled(i - width - 5) : 0);
    };
    const int size = width * height;
    EXPECT_EQ(results_of<int>(program, "stencil", {.global = 2048}, size,
                              buffer_of(tabulate(size, scrambled)), width, height),
              tabulate(size, expected))
        << "with rows of " << width;
  }
}

SKEL_TEST(WorkItems, InterleavedChannels) {
  const Program program(R"(
    kernel void swap(global uchar* out, global const uchar* in) {
      int i = get_global_id(0);
      out[3 * i] = in[3 * i + 2];
      if (in[3 * i] > 99) out[3 * i + 2] = in[3 * i];
    })");
  const auto byte = [](int i) { return static_cast<std::uint8_t>(scrambled(i)); };
  const auto expected = [&](int i) -> std::uint8_t {
    if (i % 3 == 0) return byte(i + 2);
    return i % 3 == 2 && byte(i - 2) > 99 ? byte(i - 2) : 0;
  };
  EXPECT_EQ(results_of<std::uint8_t>(program, "swap", {.global = count}, 3 * count,
                                     buffer_of(tabulate(3 * count, byte))),
            tabulate(3 * count, expected));
}

}  // namespace
}  // namespace skel::test

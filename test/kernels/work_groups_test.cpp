// The shapes of launches, barriers and local memory, against values that the host works out.

#include <sys/mman.h>

#include <algorithm>
#include <numeric>

#include "test/kernels/kernels.hpp"

namespace skel::test {
namespace {

#define SKEL_ONLY_ON_CPU() \
  if (!on("cpu")) GTEST_SKIP() << "other devices promise less"

std::string describe(const Launch& shape) {
  std::string text;
  for (const WorkSize& size : {shape.global, shape.local, shape.offset})
    text += testing::PrintToString(tabulate(size.rank(), [&](int axis) { return size[axis]; }));
  return text;
}

constexpr const char* geometry_text = R"(
  size_t flat(void) {
    size_t place = 0;
    for (int axis = 2; axis >= 0; --axis)
      place = place * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
    return place;
  }
  kernel void ids(global int* out) {
    out[flat()] += get_global_id(0) + 1000 * get_global_id(1) + 1000000 * get_global_id(2) + get_work_dim();
  }
  #define REPORT(axis) vstore4((int4)(get_local_id(axis), get_group_id(axis), get_local_size(axis), \
                                      get_num_groups(axis)), 3 * flat() + axis, out)
  kernel void positions(global int* out) { REPORT(0); REPORT(1); REPORT(2); }
  kernel void meeting(global int* out) { REPORT(0); barrier(CLK_GLOBAL_MEM_FENCE); REPORT(1); REPORT(2); })";

const std::vector<Launch>& shapes() {
  static const std::vector<Launch> all{
      {.global = 1},
      {.global = 10007},
      {.global = 300, .local = 100, .offset = 7},
      {.global = 2048, .local = 1024},
      {.global = 37, .local = 1},
      {.global = {1, 211}},
      {.global = {24, 16}, .local = {8, 8}, .offset = {3, 5}},
      {.global = {4, 42}, .local = {2, 21}},
      {.global = {15, 6, 4}, .local = {5, 3, 2}, .offset = {1, 2, 3}},
      {.global = {2, 3, 19}},
  };
  return all;
}

int coordinate(const Launch& shape, int place, int axis) {
  for (int earlier = 0; earlier < axis; ++earlier) place /= static_cast<int>(shape.global[earlier]);
  return place % static_cast<int>(shape.global[axis]);
}

SKEL_TEST(WorkGroups, EveryWorkItemRunsOnce) {
  const Program program(geometry_text);
  for (const Launch& shape : shapes()) {
    const auto expected = [&](int place) {
      const auto id = [&](int axis) {
        return coordinate(shape, place, axis) +
               static_cast<int>(axis < shape.offset.rank() ? shape.offset[axis] : 0);
      };
      return id(0) + 1000 * id(1) + 1000000 * id(2) + shape.global.rank();
    };
    const std::size_t count = shape.global.count();
    EXPECT_EQ(results_of<int>(program, "ids", shape, count), tabulate(count, expected)) << describe(shape);
  }
}

SKEL_TEST(WorkGroups, PositionsAgreeWithTheGroupSize) {
  const Program program(geometry_text);
  for (const char* kernel : {"positions", "meeting"}) {
    for (const Launch& shape : shapes()) {
      const std::vector<int> found = results_of<int>(program, kernel, shape, 12 * shape.global.count());
      const auto expected = [&](int word) {
        const int axis = word / 4 % 3;
        const int size = shape.local ? static_cast<int>(shape.local[axis]) : std::max(found[4 * axis + 2], 1);
        EXPECT_EQ(shape.global[axis] % size, 0U);
        const int id = coordinate(shape, word / 12, axis);
        return std::array{id % size, id / size, size, static_cast<int>(shape.global[axis]) / size}[word % 4];
      };
      EXPECT_EQ(found, tabulate(found.size(), expected)) << kernel << describe(shape);
    }
  }
}

constexpr const char* sums_text = R"(
  kernel void sums(global int* out, global const int* in, local int* partial) {
    uint id = get_local_id(0), size = get_local_size(0);
    partial[id] = in[get_global_id(0)];
    for (uint left = size; left > 1; left = (left + 1) / 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      uint other = id + (left + 1) / 2;
      if (other < left) partial[id] += partial[other];
    }
    if (id == 0) out[get_group_id(0)] = partial[0];
  })";

void check_sums(const Program& program, int size, int groups) {
  const std::vector<int> in = tabulate(size * groups, scrambled);
  const auto sum = [&](int group) {
    return std::reduce(in.begin() + group * size, in.begin() + (group + 1) * size);
  };
  EXPECT_EQ(results_of<int>(program, "sums", {.global = in.size(), .local = size}, groups, buffer_of(in),
                            local<int>(size)),
            tabulate(groups, sum))
      << "in groups of " << size;
}

SKEL_CORE_TEST(WorkGroups, TreeReduction) {
  const Program program(sums_text);
  check_sums(program, 256, 300);
  check_sums(program, 33, 5);
}

SKEL_TEST(WorkGroups, AnyNumberOfGroupSizes) {
  SKEL_ONLY_ON_CPU();
  const Program program(sums_text);
  for (int size = 1; size <= 36; ++size) check_sums(program, size, 3);
  for (const int size : {1000, 1024, 4096}) check_sums(program, size, 2);
}

SKEL_TEST(WorkGroups, TiledMatrixProduct) {
  constexpr int n = 96;
  const std::vector<float> a = tabulate(n * n, [](int i) { return static_cast<float>(scrambled(i) % 16); });
  const std::vector<float> b =
      tabulate(n * n, [](int i) { return static_cast<float>(scrambled(3 * i) % 16); });
  const std::vector<float> expected = tabulate(n * n, [&](int i) {
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += a[i / n * n + k] * b[k * n + i % n];
    return sum;
  });
  for (const int tile : {3, 8, 16, 32}) {
    const Program program(R"(
      kernel void product(global float* c, global const float* a, global const float* b, int n) {
        local float left[TILE][TILE], right[TILE][TILE];
        int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
        float sum = 0;
        for (int from_a = row * n + x, k = 0; k < n; k += TILE, from_a += TILE) {
          left[y][x] = a[from_a];
          right[y][x] = b[(k + y) * n + column];
          barrier(CLK_LOCAL_MEM_FENCE);
          for (int i = 0; i < TILE; ++i) sum += left[y][i] * right[i][x];
          barrier(CLK_LOCAL_MEM_FENCE);
        }
        c[row * n + column] = sum;
      })",
                          {.compiler_arguments = "-D TILE=" + std::to_string(tile)});
    EXPECT_EQ(results_of<float>(program, "product", {.global = {n, n}, .local = {tile, tile}}, n * n,
                                buffer_of(a), buffer_of(b), n),
              expected)
        << "with tiles of " << tile;
  }
}

SKEL_TEST(WorkGroups, PrivateValuesCrossBarriersInBranchesAndLoops) {
  const Program program(R"(
    kernel void rotate_some(global int* out, global const int* in, local int* ring, local int* spare) {
      local int turns;
      int id = get_local_id(0), size = get_local_size(0), group = get_group_id(0);
      int history[7] = {0};
      int2 pair = (int2)(in[get_global_id(0)], id);
      bool is_odd = pair.x & 1;
      if (id == size - 1) turns = group % 5;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int turn = 0; turn < turns; ++turn) {
        local int* place = turn % 2 ? ring : spare;
        place[id] = pair.x;
        barrier(CLK_LOCAL_MEM_FENCE);
        pair = (int2)(place[(id + 1) % size], pair.y + turn);
        history[pair.x % 7] += turn + 1;
        if (group % 2 == 0) continue;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (turn == 2) break;
      }
      out[get_global_id(0)] = pair.x + 1000 * (history[id % 7] + 20 * pair.y) + (is_odd ? 1 << 30 : 0);
    })");
  for (const int size : {64, 21}) {
    const int count = 10 * size;
    const auto expected = [&](int i) {
      const int id = i % size;
      const int group = i / size;
      const int turns = std::min(group % 5, group % 2 == 0 ? 5 : 3);
      const auto after = [&](int steps) { return scrambled(group * size + (id + steps) % size); };
      int kept = 20 * id;
      for (int turn = 0; turn < turns; ++turn)
        kept += 20 * turn + (after(turn + 1) % 7 == id % 7 ? turn + 1 : 0);
      return after(turns) + 1000 * kept + (scrambled(i) % 2 << 30);
    };
    EXPECT_EQ(results_of<int>(program, "rotate_some", {.global = count, .local = size}, count,
                              buffer_of(tabulate(count, scrambled)), local<int>(size), local<int>(size)),
              tabulate(count, expected))
        << "in groups of " << size;
  }
}

SKEL_TEST(WorkGroups, AtomicsInLocalAndGlobalMemory) {
  const Program program(R"(
    kernel void histogram(global int* out, global const int* in, int n) {
      local int bins[50];
      for (int i = get_local_id(0); i < 50; i += get_local_size(0)) bins[i] = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&bins[in[i] % 50]);
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int i = get_local_id(0); i < 50; i += get_local_size(0)) atomic_add(&out[i], bins[i]);
    })");
  const std::vector<int> in = tabulate(100'003, scrambled);
  std::vector<int> expected(50);
  for (const int value : in) ++expected[value % 50];
  EXPECT_EQ(results_of<int>(program, "histogram", {.global = 1280, .local = 32}, 50, buffer_of(in),
                            static_cast<int>(in.size())),
            expected);
}

// OpenCL forbids it, but GPUs allow it, so kernels do it.
SKEL_TEST(WorkGroups, WorkItemsMayLeaveBeforeABarrier) {
  SKEL_ONLY_ON_CPU();
  const Program program(R"(
    kernel void mirror(global int* out, int n) {
      local int ids[64];
      int id = get_local_id(0), left = min(64, n - 64 * (int)get_group_id(0));
      if (id >= left) return;
      ids[id] = get_global_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      out[get_global_id(0)] = ids[left - 1 - id];
    })");
  EXPECT_EQ(results_of<int>(program, "mirror", {.global = 192, .local = 64}, 192, 85),
            tabulate(192, [](int i) { return i < 64   ? 63 - i
                                             : i < 85 ? 64 + 84 - i
                                                      : 0; }));
}

SKEL_TEST(WorkGroups, WorkItemsMayTakeALock) {
  SKEL_ONLY_ON_CPU();
  const Program program(R"(
    kernel void count(volatile global int* out) {
      while (atomic_cmpxchg(out, 0, 1) != 0) {}
      out[1] += 1;
      atomic_xchg(out, 0);
    })");
  EXPECT_EQ(results_of<int>(program, "count", {.global = 500}, 2), (std::vector{0, 500}));
}

SKEL_TEST(WorkGroups, LargeMemoriesAreNotOnTheStack) {
  SKEL_ONLY_ON_CPU();
  const Program program(R"(
    #define BODY(LENGTH, MEET) { \
        int own[LENGTH], id = get_global_id(0); \
        for (int i = 0; i < LENGTH; ++i) own[i] = i ^ id; \
        MEET; \
        out[id] += own[(id * 7919 + out[id]) % LENGTH]; }
    kernel void alone(global int* out) BODY(250000, )
    kernel void together(global int* out, local int* shared)
      BODY(50000, shared[4000 * get_local_id(0)] = id; barrier(CLK_LOCAL_MEM_FENCE); id = shared[4000 * get_local_id(0)])
    kernel void too_much(global int* out) BODY(1000000, barrier(CLK_LOCAL_MEM_FENCE)))");
  const auto expected = [](int length) {
    return tabulate(128, [&](int id) { return (id * 7919 % length) ^ id; });
  };
  const Launch shape{.global = 128, .local = 64};
  EXPECT_EQ(results_of<int>(program, "alone", shape, 128), expected(250000));
  EXPECT_EQ(results_of<int>(program, "together", shape, 128, local<int>(1 << 18)), expected(50000));
  EXPECT_THROW(results_of<int>(program, "together", shape, 128, local<int>((1 << 18) + 1)), ArgumentError);
  EXPECT_THROW(results_of<int>(program, "too_much", {.global = 512, .local = 512}, 512), ArgumentError);
  EXPECT_THROW(results_of<int>(program, "alone", {.global = 8192, .local = 8192}, 8192), ArgumentError);
}

SKEL_TEST(WorkGroups, IdsBeyond32Bits) {
  SKEL_ONLY_ON_CPU();
  const Program program(R"(
    kernel void convert(global long* out) {
      size_t id = get_global_id(0);
      out[id - get_global_offset(0)] = id + (long)(int)id + (long)(uint)id;
    })");
  for (const std::int64_t offset : {(std::int64_t{1} << 31) - 21, (std::int64_t{1} << 32) - 21}) {
    const auto expected = [&](int i) -> std::int64_t {
      return offset + i + static_cast<std::int32_t>(offset + i) + static_cast<std::uint32_t>(offset + i);
    };
    EXPECT_EQ(results_of<std::int64_t>(program, "convert", {.global = 64, .offset = offset}, 64),
              tabulate(64, expected));
  }
}

SKEL_TEST(WorkGroups, IndicesWrapAroundABufferOf4GiB) {
  SKEL_ONLY_ON_CPU();
  // Only the pages at its ends are ever touched.
  constexpr std::size_t size = std::size_t{1} << 32;
  void* memory =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  const std::span ring(static_cast<std::uint8_t*>(memory), size);
  const Program program(
      "kernel void mark(global uchar* ring) { uint i = get_global_id(0); ring[i - 5] = i + 1; }");
  const auto buffer = Buffer<std::uint8_t>::wrap(ring, {memory, [](void* start) { munmap(start, size); }});
  program.kernel("mark", buffer).launch({.global = 32});
  program.device().synchronize();
  for (unsigned i = 0; i < 32; ++i) EXPECT_EQ(ring[i - 5], i + 1);
}

}  // namespace
}  // namespace skel::test

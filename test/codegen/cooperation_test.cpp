// Atomics, fences, and operations on a whole warp.

#include <algorithm>
#include <numeric>

#include "test/codegen/harness.hpp"

namespace skel::test {
namespace {

using ir::MemoryId;
using ir::Opcode;
using ir::Space;
using ir::Value;
using runtime::Backend;
using enum ScalarType;

Bits number(ScalarType type, int value) {
  return with_type(type, [&]<class T>(T) { return to_bits(static_cast<T>(value)); });
}

Bits combine(Opcode opcode, ScalarType type, Bits a, Bits b) {
  return with_type(type, [&]<class T>(T) {
    const T x = from_bits<T>(a);
    const T y = from_bits<T>(b);
    if (opcode == Opcode::AtomicAdd) return to_bits(static_cast<T>(x + y));
    return to_bits(opcode == Opcode::AtomicMin ? std::min(x, y) : std::max(x, y));
  });
}

std::vector<std::pair<Opcode, ScalarType>> all_atomics() {
  std::vector<std::pair<Opcode, ScalarType>> all;
  for (const ScalarType type : all_types())
    for (const Opcode opcode : {Opcode::AtomicAdd, Opcode::AtomicMin, Opcode::AtomicMax})
      if (type != Bool && (opcode == Opcode::AtomicAdd || !is_float(type))) all.emplace_back(opcode, type);
  return all;
}

class Cooperation : public KernelTest {
 protected:
  static constexpr int slots = 5;
  static int warp() { return std::min(lanes(), ir::warp_size); }

  /// Lane i combines i % 23 - 9 into slot i % 5, which starts as 3.
  static void check_atomics(Space space, int groups) {
    Kernel kernel(lanes());
    const Value i = kernel.position();
    std::vector<Elements> buffers;
    for (const auto& [opcode, type] : all_atomics()) {
      const MemoryId target = kernel.declare({.space = space, .type = type, .length = slots});
      if (space == Space::Shared) {
        kernel.when(i < slots, [&] { kernel.store(target, i, kernel.constant(type, 3)); });
        kernel.barrier();
      }
      kernel.atomic(opcode, target, i % slots - 2, convert(type, i % 23 - 9), 2);
      if (space == Space::Shared) {
        kernel.barrier();
        const MemoryId output = kernel.output(type);
        kernel.when(i < slots, [&] { kernel.store(output, i, kernel.load(target, i)); });
      }
      buffers.emplace_back(slots, number(type, 3));
    }
    if (!run(kernel.finish(), groups, buffers)) return;
    for (auto actual = buffers.begin(); const auto& [opcode, type] : all_atomics()) {
      Elements expected(slots, number(type, 3));
      for (int k = 0; k < groups * lanes(); ++k)
        expected[k % slots] = combine(opcode, type, expected[k % slots], number(type, k % 23 - 9));
      EXPECT_EQ(*actual++, expected) << name_of(opcode) << " of " << name_of(type);
    }
  }

  /// Checks that, for every type, lane i gets the value of lane `source(i)`.
  static void check_shuffle(const std::function<Value(Value, Value lane)>& shuffle,
                            const std::function<int(int)>& source) {
    Kernel kernel(lanes());
    std::vector<Elements> buffers;
    for (const ScalarType type : all_types()) {
      const Value own = kernel.load(kernel.input(type), kernel.lane());
      kernel.store(kernel.output(type), kernel.lane(), shuffle(own, kernel.lane()));
      buffers.insert(buffers.end(), {samples(type, lanes()), Elements(lanes())});
    }
    if (!run(kernel.finish(), 1, buffers)) return;
    for (const ScalarType type : all_types())
      for (int i = 0; i < lanes(); ++i)
        EXPECT_EQ(buffers[2 * index_of(type) + 1][i], sample(type, source(i)))
            << name_of(type) << " at " << i;
  }
};

TEST_P(Cooperation, AtomicsOnAnExchangeLoseNothing) { check_atomics(Space::Exchange, 300); }

TEST_P(Cooperation, AtomicsOnSharedMemoryLoseNothing) { check_atomics(Space::Shared, 1); }

TEST_P(Cooperation, AtomicsGiveEachLaneTheOldValue) {
  const int count = 3 * lanes();
  const std::vector types{U8, I32, U64, F32, F64};
  Kernel kernel(lanes());
  std::vector<Elements> buffers;
  for (const ScalarType type : types) {
    const MemoryId counter = kernel.declare({.space = Space::Exchange, .type = type});
    const Value old = kernel.atomic(Opcode::AtomicAdd, counter, kernel.i32(1), kernel.constant(type, 1));
    kernel.fence();
    kernel.store(kernel.output(I32), kernel.position(), convert(I32, old));
    buffers.insert(buffers.end(), {Elements(2), Elements(count)});
  }
  if (!run(kernel.finish(), 3, buffers)) return;
  Elements each_once(count);
  std::iota(each_once.begin(), each_once.end(), 0);
  for (std::size_t i = 0; i < types.size(); ++i) {
    std::ranges::sort(buffers[2 * i + 1]);
    EXPECT_EQ(buffers[2 * i + 1], each_once) << name_of(types[i]);
  }
}

TEST_P(Cooperation, AtomicSumsKeepDenormals) {
  Kernel kernel(lanes());
  kernel.atomic(Opcode::AtomicAdd, kernel.declare({.space = Space::Exchange, .type = F32}), kernel.i32(0),
                bit_cast(F32, kernel.lane() % 2));
  std::vector<Elements> buffers{Elements{7}};
  if (!run(kernel.finish(), 2, buffers)) return;
  EXPECT_EQ(buffers[0][0], Bits(7 + lanes()));
}

TEST_P(Cooperation, ShufflesStayInTheirWarp) {
  if (backend() == Backend::OpenCl) GTEST_SKIP() << "OpenCL has no shuffles";
  check_shuffle([](Value own, Value) { return shuffle_up(own, 3); },
                [](int i) { return i % warp() < 3 ? i : i - 3; });
  check_shuffle([](Value own, Value) { return shuffle_down(own, 2); },
                [](int i) { return i % warp() + 2 < warp() ? i + 2 : i; });
  check_shuffle([](Value own, Value lane) { return shuffle_from(own, lane.like(6)); },
                [](int i) { return i - i % warp() + 6; });
  check_shuffle([](Value own, Value lane) { return shuffle_from(own, lane * lane + 1); },
                [](int i) { return i - i % warp() + (i * i + 1) % warp(); });
}

TEST_P(Cooperation, WarpsVoteMatchAndMeet) {
  if (backend() != Backend::Cuda) GTEST_SKIP() << "only CUDA has votes";
  Kernel kernel(lanes());
  kernel.set_resident_groups(4);
  const Value lane = kernel.lane();
  const MemoryId shared = kernel.declare({.space = Space::Shared, .type = U32, .length = lanes()});
  kernel.store(shared, lane, match_any(convert(U64, lane % 4) << 40));
  kernel.warp_barrier();
  for (const Value result :
       {ballot(lane < 37), match_any(convert(U8, lane / 8)), kernel.load(shared, lane ^ 1)})
    kernel.store(kernel.output(U32), lane, result);
  std::vector<Elements> buffers(3, Elements(lanes()));
  if (!run(kernel.finish(), 1, buffers)) return;
  for (int i = 0; i < lanes(); ++i) {
    EXPECT_EQ(buffers[0][i], i < 32 ? 0xffffffffU : 0x1fU);
    EXPECT_EQ(buffers[1][i], 0xffU << i % 32 / 8 * 8);
    EXPECT_EQ(buffers[2][i], 0x11111111U << (i ^ 1) % 4);
  }
}

INSTANTIATE_TEST_SUITE_P(On, Cooperation, testing::ValuesIn(destinations()), name_of_destination);

}  // namespace
}  // namespace skel::test

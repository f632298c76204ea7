// Arguments, memory, control flow, and lanes and groups that work together.

#include <algorithm>

#include "test/codegen/harness.hpp"

namespace skel::test {
namespace {

using ir::MemoryId;
using ir::Opcode;
using ir::Space;
using ir::Value;
using ir::Variable;
using runtime::Backend;
using enum ScalarType;

Elements generate(int count, const std::function<Bits(int)>& element) {
  Elements elements(count);
  for (int i = 0; i < count; ++i) elements[i] = element(i);
  return elements;
}

class Kernels : public KernelTest {
 protected:
  using Step = std::function<void(Kernel&, ScalarType, MemoryId from, MemoryId to)>;

  /// Checks that, for every type, `step` makes element i a copy of element `source(i)`.
  static void check_moves(int group_size, int groups, int count, const Step& step,
                          const std::function<int(int)>& source) {
    Kernel kernel(group_size);
    std::vector<Elements> buffers;
    for (const ScalarType type : all_types()) {
      const MemoryId from = kernel.input(type);
      step(kernel, type, from, kernel.output(type));
      buffers.push_back(samples(type, count));
      buffers.emplace_back(count);
    }
    if (!run(kernel.finish(), groups, buffers)) return;
    for (const ScalarType type : all_types())
      EXPECT_EQ(buffers[2 * index_of(type) + 1],
                generate(count, [&](int i) { return sample(type, source(i)); }))
          << name_of(type);
  }
};

TEST_P(Kernels, ParametersAreTheLowBitsOfWords) {
  Kernel kernel(1);
  kernel.input(F32);  // Unused, and null.
  std::vector<Elements> buffers(1);
  std::vector<Bits> values;
  for (const ScalarType type : all_types()) {
    kernel.store(kernel.output(type), kernel.position(), kernel.parameter(type));
    buffers.emplace_back(1);
    values.push_back(sample(type, 0) | (size_of(type) == 8 ? 0 : ~Bits{0} << 8 * size_of(type)));
  }
  if (!run(kernel.finish(), 1, buffers, values)) return;
  for (const ScalarType type : all_types())
    EXPECT_EQ(buffers[1 + index_of(type)][0], sample(type, 0)) << name_of(type);
}

TEST_P(Kernels, GroupsOfEverySizeCoverTheGrid) {
  for (const int size : is_gpu() ? std::vector{1, 96, 256} : std::vector{1, 2, 4, 16, 32, 64}) {
    Kernel kernel(size);
    kernel.store(kernel.output(I64), kernel.position(I64),
                 kernel.group(I64) * 1000 + convert(I64, kernel.lane()));
    std::vector<Elements> buffers{Elements(3 * size)};
    if (!run(kernel.finish(), 3, buffers)) continue;
    EXPECT_EQ(buffers[0], generate(3 * size, [&](int i) { return i / size * 1000 + i % size; }));
  }
}

TEST_P(Kernels, IndicesAreSignedAndOffsetsLeadBackInside) {
  Kernel kernel(lanes());
  const MemoryId input = kernel.input(U16);
  const std::int64_t far = std::int64_t{1} << 40;
  for (const Value loaded : {kernel.load(input, convert(I8, kernel.lane()) - 100, 100),
                             kernel.load(input, kernel.lane() - 1'000'000'000, 1'000'000'000),
                             kernel.load(input, kernel.lane(I64) + far, -far)})
    kernel.store(kernel.output(U16), kernel.lane() + 5, loaded, -5);
  std::vector<Elements> buffers(4, Elements(lanes()));
  buffers[0] = samples(U16, lanes());
  if (!run(kernel.finish(), 1, buffers)) return;
  for (int i = 1; i < 4; ++i) EXPECT_EQ(buffers[i], buffers[0]);
}

TEST_P(Kernels, TablesHoldEveryType) {
  const auto look_up = [](Kernel& kernel, ScalarType type, MemoryId, MemoryId to) {
    kernel.store(to, kernel.lane(),
                 kernel.load(kernel.table(type, samples(type, 13)), kernel.lane() * 5 % 13));
  };
  check_moves(lanes(), 1, lanes(), look_up, [](int i) { return i * 5 % 13; });
}

TEST_P(Kernels, PrivateArraysTakeAnyIndex) {
  const auto pick = [](Kernel& kernel, ScalarType type, MemoryId from, MemoryId to) {
    const MemoryId array = kernel.declare({.space = Space::Private, .type = type, .length = 4});
    for (int i = 0; i < 4; ++i) kernel.store(array, kernel.i32(0), kernel.load(from, kernel.lane() ^ i), i);
    kernel.store(to, kernel.lane(), kernel.load(array, kernel.lane() % 3));
  };
  check_moves(lanes(), 1, lanes(), pick, [](int i) { return i ^ (i % 3); });
}

TEST_P(Kernels, SharedMemoryPassesValuesAcrossABarrier) {
  const auto reverse = [](Kernel& kernel, ScalarType type, MemoryId from, MemoryId to) {
    const MemoryId shared = kernel.declare({.space = Space::Shared, .type = type, .length = lanes()});
    kernel.store(shared, kernel.lane(), kernel.load(from, kernel.position()));
    kernel.barrier();
    kernel.store(to, kernel.position(), kernel.load(shared, lanes() - 1 - kernel.lane()));
  };
  check_moves(lanes(), 2, 2 * lanes(), reverse, [](int i) { return i ^ (lanes() - 1); });
}

TEST_P(Kernels, OneLaneBroadcastsThroughASharedVariable) {
  const auto broadcast = [](Kernel& kernel, ScalarType type, MemoryId from, MemoryId to) {
    const MemoryId shared = kernel.declare({.space = Space::Shared, .type = type, .length = 1});
    kernel.when(equal(kernel.lane(), 3),
                [&] { kernel.store(shared, kernel.i32(0), kernel.load(from, kernel.lane())); });
    kernel.barrier();
    kernel.store(to, kernel.lane(), kernel.load(shared, kernel.i32(0)));
  };
  check_moves(lanes(), 1, lanes(), broadcast, [](int) { return 3; });
}

TEST_P(Kernels, BarriersWorkInLoopsAndBranches) {
  Kernel kernel(lanes());
  const MemoryId sums = kernel.output(I32);
  const MemoryId shared = kernel.declare({.space = Space::Shared, .type = I32, .length = lanes()});
  const Value lane = kernel.lane();
  const Variable total(kernel.i32(0));
  kernel.for_range(kernel.i32(0), kernel.group(), kernel.i32(1), [&](Value round) {
    kernel.when(not_equal(round, 1), [&] {
      kernel.store(shared, lane, lane * (round + 1));
      kernel.barrier();
      const Variable half(kernel.i32(lanes() / 2));
      kernel.loop([&] { return half.get() > 0; },
                  [&] {
                    kernel.when(lane < half.get(), [&] {
                      kernel.store(shared, lane,
                                   kernel.load(shared, lane) + kernel.load(shared, lane + half.get()));
                    });
                    kernel.barrier();
                    half.set(half.get() / 2);
                  });
      total.set(total.get() + kernel.load(shared, kernel.i32(0)));
      kernel.barrier();
    });
  });
  kernel.when(equal(lane, 1), [&] { kernel.store(sums, kernel.group(), total.get()); });
  std::vector<Elements> buffers{Elements(5, 99)};
  if (!run(kernel.finish(), 5, buffers)) return;
  const Bits sum = lanes() * (lanes() - 1) / 2;
  EXPECT_EQ(buffers[0], (Elements{0, sum, sum, 4 * sum, 8 * sum}));
}

TEST_P(Kernels, LanesLoopAndBranchApart) {
  Kernel kernel(lanes());
  const MemoryId steps = kernel.output(U32);
  const Value position = kernel.position();
  kernel.when(position < kernel.parameter(I32), [&] {
    // `first` and `second` trade places, as phis that read each other.
    const Variable number(position + 1);
    const Variable first(kernel.constant(U32, 0));
    const Variable second(kernel.constant(U32, 1000));
    kernel.loop([&] { return number.get() > 1; },
                [&] {
                  const Value n = number.get();
                  kernel.branch(
                      equal(n & 1, 1), [&] { number.set(3 * n + 1); }, [&] { number.set(n / 2); },
                      ir::Hint::Unlikely);
                  const Value old_first = first.get();
                  first.set(second.get());
                  second.set(old_first + 1);
                });
    kernel.store(steps, position, first.get());
  });
  const int count = 2 * lanes() - 3;
  std::vector<Elements> buffers{Elements(2 * lanes(), 7)};
  if (!run(kernel.finish(), 2, buffers, {to_bits(count)})) return;
  EXPECT_EQ(buffers[0], generate(2 * lanes(), [&](int i) {
              int length = 0;
              for (int n = i + 1; n > 1; n = n % 2 == 1 ? 3 * n + 1 : n / 2) ++length;
              return i < count ? length / 2 + length % 2 * 1000 : 7;
            }));
}

TEST_P(Kernels, ChainsOfComparisonsChooseOneArm) {
  Kernel kernel(lanes());
  const Value lane = kernel.lane();
  const std::function<void(int)> from = [&](int arm) {
    if (arm == 4) return;
    const MemoryId output = kernel.output(I32);
    kernel.branch(
        equal(lane & 7, 2 * arm), [&] { kernel.store(output, lane, lane + 1); }, [&] { from(arm + 1); });
  };
  from(0);
  std::vector<Elements> buffers(4, Elements(lanes()));
  if (!run(kernel.finish(), 1, buffers)) return;
  for (int arm = 0; arm < 4; ++arm)
    EXPECT_EQ(buffers[arm], generate(lanes(), [&](int i) { return i % 8 == 2 * arm ? i + 1 : 0; }));
}

TEST_P(Kernels, VectorAccessesKeepTheirOrder) {
  if (!is_gpu()) GTEST_SKIP() << "on the CPU only complex elements have vector accesses";
  for (const int width : {2, 4, 8, 16}) {
    const auto reverse = [&](Kernel& kernel, ScalarType type, MemoryId from, MemoryId to) {
      const MemoryId shared = kernel.declare({.space = Space::Shared, .type = type, .length = 32 * width});
      const Value first = kernel.lane() * width;
      std::vector<Value> elements = kernel.load_vector(from, first - width, width, width);
      std::ranges::reverse(elements);
      kernel.store_vector(shared, first, 0, elements);
      kernel.barrier();
      kernel.store_vector(to, first, 0, kernel.load_vector(shared, first ^ width, 0, width));
    };
    check_moves(32, 1, 32 * width, reverse, [&](int i) { return i ^ (2 * width - 1); });
  }
}

TEST_P(Kernels, ShufflesMoveEveryType) {
  if (backend() == Backend::OpenCl) GTEST_SKIP() << "OpenCL has no shuffles";
  for (const auto& [size, distance] : {std::pair{8, 5}, std::pair{64, 16}}) {
    const auto shuffle = [by = distance](Kernel& kernel, ScalarType type, MemoryId from, MemoryId to) {
      kernel.store(to, kernel.lane(),
                   kernel.emit(Opcode::ShuffleXor, type, {kernel.load(from, kernel.lane())}, by));
    };
    check_moves(size, 1, size, shuffle, [by = distance](int i) { return i ^ by; });
  }
}

TEST_P(Kernels, TheLastGroupToTakeATicketSeesAllTheOthers) {
  if (backend() == Backend::OpenCl) GTEST_SKIP() << "OpenCL has no tickets";
  constexpr int groups = 1000;
  Kernel kernel(lanes());
  const MemoryId tickets = kernel.declare({.space = Space::Exchange, .type = U32});
  const MemoryId parts = kernel.declare({.space = Space::Exchange, .type = I64});
  const MemoryId result = kernel.output(I64);
  kernel.when(equal(kernel.lane(), 0), [&] {
    kernel.store(parts, kernel.group(), kernel.group(I64) + 1);
    const Value ticket = kernel.emit(
        {.opcode = Opcode::TakeTicket, .type = U32, .memory = tickets, .operands = {kernel.i32(1).id()}});
    kernel.when(equal(ticket, groups - 1), [&] {
      const Variable sum(kernel.constant(I64, 0));
      kernel.for_range(kernel.i32(0), kernel.i32(groups), kernel.i32(1),
                       [&](Value i) { sum.set(sum.get() + kernel.load(parts, i)); });
      kernel.store(result, kernel.i32(0), sum.get());
    });
  });
  std::vector<Elements> buffers{Elements(2), Elements(groups), Elements(1)};
  if (!run(kernel.finish(), groups, buffers)) return;
  EXPECT_EQ(buffers[0], (Elements{0, groups}));
  EXPECT_EQ(buffers[2][0], Bits{groups * (groups + 1) / 2});
}

TEST_P(Kernels, SquaresAreTransposed) {
  if (is_gpu()) GTEST_SKIP() << "only the CPU transposes in registers";
  for (const int width : {4, 8}) {
    // The source is the right-hand square of two, and the shared rows are padded.
    const auto transpose = [&](Kernel& kernel, ScalarType type, MemoryId from, MemoryId to) {
      const MemoryId tile = kernel.declare({.space = Space::Shared, .type = type, .length = 100});
      kernel.emit({.opcode = Opcode::Deinterleave,
                   .type = type,
                   .width = static_cast<std::uint8_t>(width),
                   .memory = from,
                   .immediate = index_of(tile),
                   .operands = {kernel.i32(width).id(), kernel.i32(2 * width).id(), kernel.i32(3).id(),
                                kernel.i32(11).id()}});
      for (int row = 0; row < 2 * width; ++row)
        kernel.store(to, kernel.lane(), kernel.load(tile, kernel.lane(), 3 + row % width * 11), row * width);
    };
    check_moves(width, 1, 2 * width * width, transpose,
                [&](int i) { return i % width * 2 * width + width + i / width % width; });
  }
}

TEST_P(Kernels, RowsAreInterleaved) {
  if (is_gpu()) GTEST_SKIP() << "only the CPU transposes in registers";
  constexpr int lanes = 16;
  // Dense, apart, and overlapping.
  for (const auto& widths : {std::pair{3, 3}, std::pair{2, 5}, std::pair{4, 3}}) {
    const int width = widths.first;
    const int pitch = widths.second;
    const int kept = std::min(width, pitch);
    const auto interleave = [&](Kernel& kernel, ScalarType type, MemoryId from, MemoryId to) {
      const MemoryId tile = kernel.declare({.space = Space::Shared, .type = type, .length = 100});
      kernel.emit({.opcode = Opcode::Interleave,
                   .type = type,
                   .width = static_cast<std::uint8_t>(width),
                   .memory = from,
                   .immediate = index_of(tile),
                   .operands = {kernel.i32(0).id(), kernel.i32(lanes).id(), kernel.i32(0).id(),
                                kernel.i32(pitch).id()}});
      for (int row = 0; row < width; ++row)
        kernel.store(to, kernel.lane(), kernel.load(tile, kernel.lane() * pitch, row % kept), row * lanes);
    };
    check_moves(lanes, 1, width * lanes, interleave, [&](int i) { return i % (kept * lanes); });
  }
}

TEST_P(Kernels, StreamingStoresArrive) {
  if (is_gpu()) GTEST_SKIP() << "only the CPU streams and prefetches";
  const auto copy = [](Kernel& kernel, ScalarType, MemoryId from, MemoryId to) {
    kernel.emit({.opcode = Opcode::Prefetch,
                 .memory = from,
                 .immediate = 1 << 30,
                 .operands = {kernel.group().id()}});
    kernel.store(to, kernel.position(I64), kernel.load(from, kernel.position(I64)), 0, ir::Hint::Streaming);
  };
  check_moves(16, 5, 80, copy, [](int i) { return i; });
}

TEST_P(Kernels, AddressesAreThoseOfTheBuffers) {
  if (is_gpu()) GTEST_SKIP() << "only the CPU has addresses";
  Kernel kernel(1);
  const MemoryId output = kernel.output(U64);
  kernel.store(output, kernel.i32(0),
               kernel.emit({.opcode = Opcode::Address, .type = U64, .memory = output}));
  Bits result = 0;
  const std::array arguments{reinterpret_cast<std::uint64_t>(&result)};
  GetParam()
      .device->load(codegen::compile(kernel.finish(), GetParam().target))
      ->launch(*GetParam().device, 1, arguments);
  EXPECT_EQ(result, arguments[0]);
}

INSTANTIATE_TEST_SUITE_P(On, Kernels, testing::ValuesIn(destinations()), name_of_destination);

}  // namespace
}  // namespace skel::test

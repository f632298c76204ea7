#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <complex>
#include <memory>
#include <random>

#include "test/interop/foreign.hpp"

namespace skel::test {
namespace {

template <Element T>
void expect_borrowed(const Strided<T>& memory) {
  SCOPED_TRACE(to_string(memory.shape) + " by " + to_string(Shape(memory.strides)));
  std::vector<T> expected;
  for (const std::size_t position : positions_of(memory)) expected.push_back(static_cast<T>(position + 1));
  reset_stats();
  const Array<T> y = borrow(memory) + 1;
  eval(y);
  EXPECT_EQ(stats().bytes_copied, 0);
  EXPECT_LE(stats().launches, 1);
  EXPECT_TRUE(holds(y, memory.shape, expected));
}

/// Every element outside the destination must keep its value.
template <Element T>
void expect_written(std::size_t first, const Shape& shape, const std::vector<Extent>& strides) {
  SCOPED_TRACE(to_string(shape) + " by " + to_string(Shape(strides)));
  const Foreign<T> foreign(2000);
  const Strided<T> memory = foreign.at(first, shape, strides);
  std::vector<T> expected = foreign.buffer.read();
  for (int k = 0; const std::size_t position : positions_of(memory))
    expected[position] = static_cast<T>(3 * k++);
  const Array<T> x = counting<T>(shape);
  reset_stats();
  copy_to(x * 3, memory);
  EXPECT_EQ(stats().bytes_copied, 0);
  EXPECT_EQ(foreign.buffer.read(), expected);
}

SKEL_CORE_TEST(Strided, BorrowingCopiesNothing) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  const Foreign<float> foreign(1000);
  expect_borrowed(foreign.at(0, {8, 16}, {16, 1}));
  expect_borrowed(foreign.at(3, {8, 16}, {20, 1}));
  expect_borrowed(foreign.at(999, {7, 2, 5}, {-1, 0, -30}));
  expect_borrowed(foreign.at(1, {9, 4}, {1, 1}));
}

SKEL_TEST(Strided, AnyStridesCanBeBorrowed) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  const Foreign<int> foreign(4001);
  expect_borrowed(foreign.at(5, {}, {}));
  expect_borrowed(foreign.at(5, {1, 1}, {INT64_MAX, INT64_MIN}));
  expect_borrowed(foreign.at(5, {3, 4}, {0, 0}));
  expect_borrowed(foreign.at(0, {3, 4, 4}, {70, 20, 3}));
  expect_borrowed(foreign.at(1, {2, 2, 2, 2, 2, 2, 2, 2}, {1, 2, 4, 8, 16, 32, 64, 128}));
  expect_borrowed(Foreign<std::uint8_t>(250).at(7, {5, 32}, {48, 1}));
  expect_borrowed(Foreign<double>(250).at(7, {32, 5}, {1, 48}));
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    Strided<int> memory = foreign.at(1990 + random() % 20, {});
    for (auto axes = 1 + random() % 3; axes > 0; --axes) {
      memory.shape.push_back(1 + random() % 6);
      const int reach = 2 << random() % 7;
      memory.strides.emplace_back(static_cast<int>(random() % (2 * reach + 1)) - reach);
    }
    expect_borrowed(memory);
  }
}

SKEL_TEST(Strided, KernelsOfEveryKindReadAPitchedImage) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  const Foreign<int> foreign(300 * 512);
  const Array whole = counting<int>({300, 512});
  for (const int left : {0, 4, 13}) {
    const Array x = borrow(foreign.at(2 * 512 + left, {298, 400}, {512, 1}));
    const Array same = whole(range(2, last), range(left, left + 400));
    const auto blur = [](const Array<int>& image) {
      return stencil([](auto w) { return w(-1, 0) + w(1, 0) + w(0, -1) - w(0, 1); }, image, 1,
                     border::mirror);
    };
    EXPECT_EQ(to_vector(blur(blur(x))), to_vector(blur(blur(same))));
    EXPECT_EQ(to_vector(sum(x, 0)), to_vector(sum(same, 0)));
    EXPECT_EQ(to_vector(cumsum(x)), to_vector(cumsum(same)));
    EXPECT_EQ(to_vector(transpose(x) + 1), to_vector(transpose(same) + 1));
  }
}

SKEL_TEST(Strided, AProductReadsPitchedMatrices) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  const Foreign<double> foreign(20 * 32);
  const Array x = borrow(foreign.at(3, {20, 16}, {32, 1}));
  const Array same = counting<double>({20, 32})(all, range(3, 19));
  EXPECT_EQ(to_vector(matmul(transpose(x), x)),
            to_vector(sum(same(all, all, newaxis) * same(all, newaxis), 0)));
}

SKEL_TEST(Strided, NothingPastTheLastElementIsRead) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t bytes = 64 * page;
  void* const start = mmap(nullptr, bytes + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const std::shared_ptr<void> mapping(start, [=](void* address) { munmap(address, bytes + page); });
  int* const end = static_cast<int*>(start) + bytes / sizeof(int);
  ASSERT_EQ(mprotect(end, page, PROT_NONE), 0);
  std::fill(static_cast<int*>(start), end, 1);
  const Array x = borrow(Strided<const int>{end - (99 * 512 + 70), {100, 70}, {512, 1}, 0, {}, {}, mapping});
  const auto cross = [](auto w) { return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1); };
  EXPECT_EQ(item(sum(stencil(cross, stencil(cross, x, 1, border::wrap), 1, border::clamp))), 16 * 7000);
  EXPECT_EQ(item(sum(max(transpose(x), 1))), 70);
  // Kernels that read short strides by whole vectors must not take the gap after the last element.
  for (const auto& [columns, pitch, step] :
       {std::array{2, 3, 1}, {3, 4, 1}, {1, 4, 1}, {32, 64, 2}, {2, 8, 3}}) {
    const int* const first = end - 1 - (1023 * pitch + (columns - 1) * step);
    const auto thin = [&, shape = Shape{1024, columns}, strides = std::vector<Extent>{pitch, step}] {
      return borrow(Strided<const int>{first, shape, strides, 0, {}, {}, mapping});
    };
    EXPECT_EQ(to_vector(thin() + 1), std::vector(1024UL * columns, 2));
    EXPECT_EQ(to_vector(transpose(thin()) + 1), std::vector(1024UL * columns, 2));
    EXPECT_EQ(to_vector(sum(thin(), 0)), std::vector<int>(columns, 1024));
    EXPECT_EQ(to_vector(sum(thin(), 1)), std::vector(1024, columns));
    EXPECT_EQ(item(max(cumsum(thin(), 1))), columns);
  }
}

SKEL_CORE_TEST(Strided, ResultsGoToTheCallersMemory) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  expect_written<float>(0, {8, 16}, {16, 1});
  expect_written<float>(3, {8, 16}, {16, 1});
  expect_written<float>(1500, {3, 4, 5}, {-400, 2, 30});
}

SKEL_TEST(Strided, AnyDistinctStridesCanBeWritten) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  expect_written<int>(9, {}, {});
  expect_written<int>(0, {8, 1, 16}, {1, 0, 8});
  expect_written<int>(127, {8, 16}, {-16, -1});
  expect_written<std::uint8_t>(1, {7, 9}, {20, 1});
  expect_written<std::int16_t>(1, {600}, {3});
  expect_written<double>(1, {30, 20}, {1, 31});
  expect_written<int>(1, {0, 4}, {0, 0});

  const Foreign<int> large(700 * 300);
  copy_to(-counting<int>({700, 101}), large.at(0, {700, 101}, {300, 2}));
  const Array all_of_it = to_array(large.buffer, {700, 300});
  EXPECT_EQ(to_vector(all_of_it(all, range(0, 202, 2))), to_vector(-counting<int>({700, 101})));
}

SKEL_TEST(Strided, NarrowAndComplexElementsKeepTheirPlaces) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  using Complex = std::complex<double>;
  const Foreign<double> pairs(10);
  const Strided<Complex> odd{pairs.buffer.native(), {2}, {2}, sizeof(Complex), current_device()};
  EXPECT_EQ(to_vector(conj(borrow(odd))), (std::vector<Complex>{{2, -3}, {6, -7}}));
  copy_to(Array<Complex>{{-1, -2}, {-3, -4}}, odd);
  EXPECT_EQ(pairs.buffer.read(), (std::vector<double>{0, 1, -1, -2, 4, 5, -3, -4, 8, 9}));

  const Buffer<half> narrow(current_device(), std::vector<half>{1, 2, 3, 4});
  const Strided<half> even{narrow.native(), {2}, {2}, 0, current_device()};
  copy_to(borrow(even) * 10, even);
  EXPECT_EQ(narrow.read(), (std::vector<half>{10, 2, 30, 4}));
}

SKEL_TEST(Strided, ACompactResultTakesNoOtherMemory) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  SKEL_SKIP_ON_REFERENCE();
  constexpr std::size_t count = 1 << 22;
  const Foreign<float> from(count);
  const Foreign<float> to(count);
  for (const std::vector<Extent>& strides : {std::vector<Extent>{2048, 1}, {1, 2048}}) {
    reset_stats();
    const std::int64_t live = stats().peak_bytes;
    copy_to(borrow(from.at(0, {2048, 2048})) * 2.0f, to.at(0, {2048, 2048}, strides));
    EXPECT_EQ(stats().peak_bytes, live);
    EXPECT_EQ(stats().launches, 1);
    EXPECT_EQ(stats().bytes_copied, 0);
    EXPECT_EQ(to.buffer.read()[1], strides[1] == 1 ? 2 : 2 * 2048);
  }
}

SKEL_TEST(Strided, WritingOverASourceKeepsItsValues) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  const Foreign<int> foreign(6);
  const Array x = borrow(foreign.at(0, {6}));
  const Strided<const int> lent = lend(x);
  copy_to(x, foreign.at(5, {6}, {-1}));
  EXPECT_EQ(foreign.buffer.read(), (std::vector{5, 4, 3, 2, 1, 0}));
  EXPECT_TRUE(holds(x, {0, 1, 2, 3, 4, 5}));
  copy_to(borrow(foreign.at(0, {3})), foreign.at(1, {3}, {2}));
  EXPECT_EQ(foreign.buffer.read(), (std::vector{5, 5, 3, 4, 1, 3}));
}

SKEL_TEST(Strided, TheHostsMemoryServesEveryDevice) {
  std::vector<int> values{0, 1, 2, 3, 4, 5, 6, 7};
  const Array x = borrow(Strided<const int>{values.data() + 1, {2, 2}, {1, 4}});
  EXPECT_EQ(x.device(), current_device());
  std::vector<int> out(6, -1);
  copy_to(x + 10, Strided<int>{out.data(), {2, 2}, {3, 2}});
  EXPECT_EQ(out, (std::vector{11, -1, 15, 12, -1, 16}));
  copy_to(x + 20, Strided<int>{out.data(), {2, 2}, {1, 2}});
  EXPECT_EQ(out, (std::vector{21, 22, 25, 26, -1, 16}));
  EXPECT_TRUE(holds(to(borrow(lend(x * 2)), "cpu"), {2, 2}, {2, 10, 4, 12}));
}

SKEL_CORE_TEST(Strided, LendingAViewGivesItsStrides) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  const Array x = counting<int>({4, 6});
  const Foreign<int> foreign(100);
  reset_stats();
  const Strided<const int> whole = lend(x);
  const Strided<const int> part =
      lend(broadcast_to(transpose(reverse(x, 0)(range(1, 3), range(1, 6, 2))), {5, 3, 2}));
  EXPECT_EQ(integers(whole.strides), integers({6, 1}));
  EXPECT_EQ(integers(part.strides), integers({0, 2, -6}));
  EXPECT_EQ(place_of(part), place_of(whole) + 13 * sizeof(int));

  const Strided<int> given = foreign.at(77, {3, 4}, {-20, 3});
  const Strided<const int> back = lend(borrow(given));
  EXPECT_EQ(place_of(back), place_of(given));
  EXPECT_EQ(integers(back.strides), integers(given.strides));
  EXPECT_EQ(stats().launches, 0);
  EXPECT_EQ(stats().bytes_copied, 0);
  EXPECT_TRUE(holds(borrow(lend(flatten(transpose(x))(range(0, 5)))), {0, 6, 12, 18, 1}));
}

SKEL_TEST(Strided, LentMemoryOutlivesItsArray) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  Array x = counting<int>({4});
  const Strided<const int> lent = lend(x);
  for (int step = 0; step < 3; ++step) eval(x = x + 10);
  EXPECT_TRUE(holds(borrow(lent), {0, 1, 2, 3}));
  EXPECT_TRUE(throws<IndexError>([&] { lend(take(x, Array<int>{0, 9})); }));
}

SKEL_TEST(Strided, AnOwnerIsReleasedOnceNothingNeedsItAndMayCallSkel) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  const Foreign<int> foreign(4);
  int seen = 0;
  Strided<int> memory = foreign.at(0, {4});
  memory.owner = std::shared_ptr<void>(nullptr, [&](void*) { seen += item(sum(iota<int>(4))); });
  const Array<int> y = borrow(memory) + 1;
  memory.owner = nullptr;
  synchronize();
  EXPECT_EQ(seen, 0);
  eval(y);
  synchronize();
  EXPECT_EQ(seen, 6);
  EXPECT_TRUE(holds(y, {1, 2, 3, 4}));
}

SKEL_TEST(Strided, MistakesAreNamed) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  const Foreign<int> foreign(8);
  const Array x = counting<int>({2, 2});
  EXPECT_TRUE(
      throws<ShapeError>([&] { borrow(foreign.at(0, {2, 2}, {1})); }, {"borrow: ", "one stride an axis"}));
  EXPECT_TRUE(throws<ShapeError>([&] { borrow(foreign.at(0, {2, -2})); }, {"negative"}));
  EXPECT_TRUE(throws<ShapeError>([&] { borrow(foreign.at(0, {3}, {INT64_MAX})); }, {"beyond any memory"}));
  EXPECT_TRUE(throws<ArgumentError>([] { borrow(Strided<int>{{}, {2}}); }, {"no data"}));
  EXPECT_TRUE(throws<ShapeError>([&] { copy_to(x, foreign.at(0, {4})); }, {"copy_to: ", "{2, 2}", "{4}"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { copy_to(x, foreign.at(0, {2, 2}, {1, 1})); }, {"overlap"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { copy_to(x, foreign.at(0, {2, 2}, {0, 1})); }, {"overlap"}));
  if (on("opencl") && !on_group()) {
    float host = 0;
    const Strided<float> misplaced{.data = &host, .shape = {}, .device = current_device()};
    EXPECT_TRUE(throws<ArgumentError>([&] { borrow(misplaced); }, {"pointer", "cl_mem"}));
  }
  Strided<int> memory = foreign.at(0, {2});
  memory.byte_offset = 2;
  EXPECT_TRUE(throws<ArgumentError>([&] { borrow(memory); }, {"multiple of 4"}));
  memory.device = "cpu*2";
  EXPECT_TRUE(throws<DeviceError>([&] { borrow(memory); }, {"is a group"}));
  memory.device.reset();
  memory.stream = NativeHandle();
  EXPECT_TRUE(throws<ArgumentError>([&] { borrow(memory); }, {"a stream but no device"}));
  EXPECT_TRUE(holds(borrow(Strided<int>{{}, {3, 0}}), {3, 0}, {}));
}

}  // namespace
}  // namespace skel::test

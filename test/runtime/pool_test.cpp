#include "runtime/memory/pool.hpp"

#include <algorithm>
#include <set>
#include <thread>

#include "runtime/memory/host_memory.hpp"
#include "skel/error.hpp"
#include "test/runtime/outcomes.hpp"

namespace skel::test {
namespace {

using namespace runtime;

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t total = 4096 * mebibyte;

struct Ledger {
  std::size_t held = 0;
  std::uintptr_t acquisitions = 0;
  /// Less than the total if other processes have some.
  std::size_t available = total;
};

/// Hands out numbers in place of memory.
class CountingSource final : public MemorySource {
 public:
  explicit CountingSource(Ledger& ledger) : ledger_(ledger) {}

  MemoryLimits limits() const override { return {.total = total, .largest_buffer = total / 2}; }
  NativeMemory acquire(std::size_t bytes) override {
    if (ledger_.held + bytes > ledger_.available) return NativeMemory::none;
    ledger_.held += bytes;
    return NativeMemory{++ledger_.acquisitions};
  }
  void release(NativeMemory /*memory*/, std::size_t bytes) noexcept override { ledger_.held -= bytes; }

 private:
  Ledger& ledger_;
};

struct CountedPool : testing::Test {
  Ledger ledger;
  Pool pool{"toy", std::make_unique<CountingSource>(ledger)};
};

TEST_F(CountedPool, ReusesABlockOnceItsLastReferenceGoes) {
  Buffer first = pool.allocate(1000);
  const NativeMemory memory = first.native();
  Buffer copy = first;
  EXPECT_FALSE(first.is_unique());
  first = {};
  EXPECT_TRUE(copy.is_unique());
  EXPECT_NE(pool.allocate(1000).native(), memory);
  copy = {};
  const Buffer similar = pool.allocate(990);
  EXPECT_EQ(similar.native(), memory);
  EXPECT_EQ(similar.size(), 990);
  EXPECT_EQ(ledger.acquisitions, 2);
}

TEST_F(CountedPool, NoBytesTakeNoMemory) {
  EXPECT_TRUE(pool.allocate(0) == Buffer());
  EXPECT_EQ(ledger.acquisitions, 0);
}

TEST_F(CountedPool, SizeClassesAreTightAndNeverShareABlock) {
  std::set<std::size_t> capacities;
  for (std::size_t bytes = 1; bytes < 4 * mebibyte; bytes += bytes / 300 + 1) {
    const std::size_t capacity = Pool::capacity_for(bytes);
    ASSERT_GE(capacity, bytes);
    ASSERT_LE(capacity, bytes + (bytes < mebibyte ? bytes / 8 + buffer_alignment : bytes / 128));
    ASSERT_EQ(capacity % buffer_alignment, 0);
    capacities.insert(capacity);
    pool.allocate(bytes);
    ASSERT_EQ(ledger.acquisitions, capacities.size()) << bytes;
  }
}

TEST_F(CountedPool, ChangingSizesHoldMemoryFlat) {
  for (std::size_t size = 50; size <= 100; ++size) {
    pool.allocate(size * mebibyte);
    ASSERT_LE(ledger.held, 3 * size * mebibyte);
  }
}

TEST_F(CountedPool, KeepsAtMostAQuarterUnused) {
  std::vector<Buffer> buffers(12);
  for (Buffer& buffer : buffers) buffer = pool.allocate(total / 16);
  buffers.clear();
  EXPECT_EQ(ledger.held, total / 4);
  pool.trim(0);
  EXPECT_EQ(ledger.held, 0);
}

TEST_F(CountedPool, ReturnsUnusedBlocksBeforeFailing) {
  ledger.available = 10 * mebibyte;
  pool.allocate(6 * mebibyte);
  const Buffer kept = pool.allocate(8 * mebibyte);
  EXPECT_EQ(ledger.held, 8 * mebibyte);
  EXPECT_TRUE(fails_with<MemoryError>("out of memory on toy", [&] { pool.allocate(4 * mebibyte); }));
  EXPECT_EQ(pool.allocate(mebibyte).size(), mebibyte);
  EXPECT_EQ(pool.usage().live, 8 * mebibyte);
}

TEST_F(CountedPool, HoldsToTheLimitsThoughTheSourceWouldNot) {
  ledger.available = 2 * total;
  EXPECT_TRUE(fails_with<MemoryError>("largest buffer", [&] { pool.allocate(total / 2 + 1); }));
  EXPECT_TRUE(fails_with<MemoryError>("largest buffer", [&] { pool.allocate(SIZE_MAX); }));
  const Buffer halves[] = {pool.allocate(total / 2), pool.allocate(total / 2)};
  EXPECT_TRUE(fails_with<MemoryError>("out of memory", [&] { pool.allocate(1); }));
}

TEST_F(CountedPool, ResetLowersThePeakToWhatIsLive) {
  const Buffer kept = pool.allocate(100);
  pool.allocate(900);
  EXPECT_EQ(pool.usage().peak, 1000);
  Pool::reset_peaks();
  EXPECT_EQ(pool.usage().peak, 100);
}

TEST(HostPool, BlocksAreAlignedAndWritableToTheirEnds) {
  Pool pool("host", make_host_memory());
  for (const std::size_t bytes : {std::size_t{1}, 2 * mebibyte - 1, 2 * mebibyte, 3 * mebibyte + 1}) {
    const Buffer buffer = pool.allocate(bytes);
    EXPECT_EQ(static_cast<std::uintptr_t>(buffer.native()) % buffer_alignment, 0);
    buffer.host_bytes().front() = buffer.host_bytes().back() = std::byte{1};
    EXPECT_TRUE(pool.owns(buffer));
    EXPECT_FALSE(pool.owns(Buffer::wrap(buffer.host_bytes())));
  }
}

TEST(HostPool, ServesThreadsAndForksAtOnce) {
  Pool pool("host", make_host_memory());
  std::atomic<int> clashes = 0;
  std::vector<std::jthread> threads;
  for (const std::byte mark : {std::byte{1}, std::byte{2}, std::byte{3}})
    threads.emplace_back([&, mark](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const Buffer buffer = pool.allocate(64);
        std::ranges::fill(buffer.host_bytes(), mark);
        clashes += std::ranges::count(buffer.host_bytes(), mark) != 64 ? 1 : 0;
      }
    });
  for (int i = 0; i < 20; ++i) EXPECT_TRUE(holds_after_fork([&] { return pool.allocate(64).size() == 64; }));
  threads.clear();
  EXPECT_EQ(clashes, 0);
  EXPECT_EQ(pool.usage().live, 0);
}

}  // namespace
}  // namespace skel::test

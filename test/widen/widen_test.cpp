#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "test/widen/harness.hpp"
#include "test/widen/random_kernel.hpp"

namespace skel::test {
namespace {

using Words = std::vector<std::int32_t>;

constexpr std::int32_t unwritten = 0x5eed;
constexpr auto reshaping_passes = "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-rotate";

Words random_words(std::uint32_t seed) {
  std::mt19937 random(seed);
  Words words(random_kernel_elements);
  for (std::int32_t& word : words) word = static_cast<std::int32_t>(random() % 64) - 16;
  return words;
}

std::string kernel_with(std::string_view body, std::string_view declarations = "") {
  return fmt::format(
      "define void @kernel(ptr %out, ptr %in, i64 %n) {{\n"
      "entry:\n"
      "  %lane = call i64 @skel.lane.i64()\n"
      "  %mine = getelementptr i32, ptr %out, i64 %lane\n"
      "  %source = getelementptr i32, ptr %in, i64 %lane\n"
      "{}\n}}\n{}",
      body, declarations);
}

void expect_same_as_lanes(const std::string& text, const WidenOptions& options,
                          std::initializer_list<std::int64_t> arguments = {0, 1, 5, 37}) {
  const LaneKernel reference = LaneKernel::one_at_a_time(text, options.lanes);
  const LaneKernel widened = LaneKernel::widened(text, options);
  for (const std::int64_t n : arguments) {
    const Words in = random_words(static_cast<std::uint32_t>(n));
    Words expected(in.size(), unwritten);
    Words actual = expected;
    reference(expected.data(), in.data(), n);
    widened(actual.data(), in.data(), n);
    ASSERT_NE(expected, Words(in.size(), unwritten)) << "the kernel wrote nothing";
    const auto lane = std::ranges::mismatch(expected, actual).in1 - expected.begin();
    ASSERT_EQ(actual, expected) << "at " << lane << " with n = " << n << " in\n" << text << widened.code();
  }
}

/// A page between two that fault.
class GuardedPage {
 public:
  GuardedPage() {
    void* pages = mmap(nullptr, 3 * size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    begin_ = static_cast<std::uint8_t*>(pages) + size_;
    mprotect(begin_, size_, PROT_READ | PROT_WRITE);
    std::iota(begin_, begin_ + size_, std::uint8_t{1});
  }
  GuardedPage(const GuardedPage&) = delete;
  GuardedPage& operator=(const GuardedPage&) = delete;
  ~GuardedPage() { munmap(begin_ - size_, 3 * size_); }

  std::span<std::uint8_t> bytes() const { return {begin_, size_}; }

 private:
  std::size_t size_ = sysconf(_SC_PAGESIZE);
  std::uint8_t* begin_;
};

class Widen : public testing::TestWithParam<WidenOptions> {
 protected:
  static unsigned lanes() { return GetParam().lanes; }
  static void check(std::string_view body, std::string_view declarations = "") {
    expect_same_as_lanes(kernel_with(body, declarations), GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(, Widen,
                         testing::Values(WidenOptions{1}, WidenOptions{8}, WidenOptions{32}, WidenOptions{64},
                                         WidenOptions{16, Cpu::Baseline}),
                         [](const auto& test) {
                           return fmt::format("{}{}", test.param.cpu == Cpu::Host ? "Host" : "Baseline",
                                              test.param.lanes);
                         });

TEST_P(Widen, MandelbrotBecomesVectorCode) {
  const std::string text = kernel_with(R"(
  %column = load i32, ptr %source
  %scaled = sitofp i32 %column to float
  %cx = fdiv float %scaled, -24.0
  br label %loop
loop:
  %count = phi i64 [0, %entry], [%next, %step]
  %x = phi float [0.0, %entry], [%new.x, %step]
  %y = phi float [0.0, %entry], [%new.y, %step]
  %xx = fmul float %x, %x
  %yy = fmul float %y, %y
  %norm = fadd float %xx, %yy
  %escaped = fcmp ogt float %norm, 4.0
  br i1 %escaped, label %done, label %step
step:
  %difference = fsub float %xx, %yy
  %new.x = fadd float %difference, %cx
  %twice = fadd float %x, %x
  %new.y = call float @llvm.fma.f32(float %twice, float %y, float 0.375)
  %next = add i64 %count, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi i64 [%count, %loop], [%next, %step]
  %narrow = trunc i64 %result to i32
  store i32 %narrow, ptr %mine
  ret void)");
  expect_same_as_lanes(text, GetParam(), {1, 7, 500});

  const std::string code = LaneKernel::widened(text, GetParam()).code();
  EXPECT_NE(code.find(fmt::format("fmul <{} x float>", lanes())), code.npos) << code;
  EXPECT_NE(code.find(fmt::format("store <{} x i32>", lanes())), code.npos) << code;
  for (const char* scalar : {"fmul float", "fadd float", "call float", "extractelement"})
    EXPECT_EQ(code.find(scalar), code.npos) << code;
}

TEST_P(Widen, NestedDivergenceAroundAUniformLoop) {
  check(R"(
  %x = load i32, ptr %source
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %loop, label %done
loop:
  %i = phi i64 [0, %entry], [%next, %latch]
  %sum = phi i32 [0, %entry], [%new.sum, %latch]
  %address = getelementptr i32, ptr %in, i64 %i
  %y = load i32, ptr %address
  %smaller = icmp slt i32 %y, %x
  br i1 %smaller, label %add, label %latch
add:
  %added = add i32 %sum, %y
  br label %latch
latch:
  %new.sum = phi i32 [%added, %add], [%sum, %loop]
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [%x, %entry], [%new.sum, %latch]
  store i32 %result, ptr %mine
  ret void)");
}

TEST_P(Widen, LanesLeaveTwoLoopsByThreeExits) {
  check(R"(
  %x = load i32, ptr %source
  br label %outer
outer:
  %i = phi i32 [0, %entry], [%next.i, %latch]
  br label %inner
inner:
  %j = phi i32 [0, %outer], [%next.j, %test]
  %product = mul i32 %i, %j
  %is.found = icmp eq i32 %product, %x
  br i1 %is.found, label %found, label %test
test:
  %next.j = add i32 %j, 1
  %go.on = icmp slt i32 %product, %x
  %in.range = icmp slt i32 %j, 5
  %more.j = and i1 %go.on, %in.range
  br i1 %more.j, label %inner, label %latch
latch:
  %next.i = add i32 %i, 1
  %more.i = icmp slt i32 %next.i, 7
  br i1 %more.i, label %outer, label %missing
found:
  %tens = mul i32 %i, 10
  %both = add i32 %tens, %j
  store i32 %both, ptr %mine
  ret void
missing:
  %negated = sub i32 -100, %j
  store i32 %negated, ptr %mine
  ret void)");
}

TEST_P(Widen, LoopWithTwoEntries) {
  check(R"(
  %x = load i32, ptr %source
  %odd = trunc i32 %x to i1
  br i1 %odd, label %first, label %second
first:
  %a = phi i32 [%x, %entry], [%b.next, %second]
  %a.next = add i32 %a, 7
  br label %second
second:
  %b = phi i32 [%x, %entry], [%a.next, %first]
  %b.next = add i32 %b, 3
  %more = icmp slt i32 %b.next, 40
  br i1 %more, label %first, label %done
done:
  store i32 %b.next, ptr %mine
  ret void)");
}

TEST_P(Widen, InactiveLanesNeverTrap) {
  check(R"(
  %x = load i32, ptr %source
  store i32 7, ptr %mine
  %divisor = srem i32 %x, 3
  %safe = icmp sgt i32 %divisor, 0
  br i1 %safe, label %divide, label %next
divide:
  %quotient = sdiv i32 -2147483648, %divisor
  store i32 %quotient, ptr %mine
  br label %next
next:
  %never = icmp sgt i32 %x, 1000
  br i1 %never, label %fault, label %done
fault:
  %null = inttoptr i64 %n to ptr
  %unreadable = load i32, ptr %null
  store i32 %unreadable, ptr %mine
  br label %done
done:
  ret void)");
}

TEST_P(Widen, PrivateArrays) {
  // Accesses of two sizes keep the second array from being interleaved.
  for (const char* last_type : {"i32", "i16"})
    check(fmt::format(R"(
  %array = alloca [8 x i32]
  %x = load i32, ptr %source
  br label %fill
fill:
  %i = phi i32 [0, %entry], [%next, %fill]
  %slot = getelementptr [8 x i32], ptr %array, i32 0, i32 %i
  %product = mul i32 %x, %i
  store i32 %product, ptr %slot
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 8
  br i1 %more, label %fill, label %filled
filled:
  %small = icmp slt i32 %x, 20
  br i1 %small, label %change, label %done
change:
  %third = getelementptr i32, ptr %array, i64 3
  store i32 99, ptr %third
  br label %done
done:
  %index = and i32 %x, 3
  %chosen = getelementptr i32, ptr %array, i32 %index
  %result = load {0}, ptr %chosen
  store {0} %result, ptr %mine
  ret void)",
                      last_type));
}

TEST_P(Widen, CallsAndAtomicsRunForEachActiveLaneInOrder) {
  check(R"(
  %x = load i32, ptr %source
  store i32 0, ptr %mine
  %wanted = icmp sgt i32 %x, 5
  br i1 %wanted, label %work, label %done
work:
  %counter = getelementptr i32, ptr %out, i64 100
  %ticket = atomicrmw add ptr %counter, i32 1 monotonic
  %result = call i32 @combine(i32 %ticket, ptr %source)
  store i32 %result, ptr %mine
  %last = getelementptr i32, ptr %out, i64 101
  store i32 %x, ptr %last
  %bin = and i32 %x, 3
  %shared = getelementptr i32, ptr %last, i32 %bin
  %beyond = getelementptr i32, ptr %shared, i64 1
  store i32 %ticket, ptr %beyond
  br label %done
done:
  ret void)",
        R"(
define i32 @combine(i32 %ticket, ptr %source) noinline {
  %x = load i32, ptr %source
  %result = mul i32 %x, %ticket
  ret i32 %result
})");
}

TEST_P(Widen, ExtendedIndexWhoseFirstLaneWraps) {
  check(R"(
  store i32 0, ptr %mine
  %narrow = call i32 @skel.lane.i32()
  %inside = icmp uge i32 %narrow, 3
  br i1 %inside, label %copy, label %done
copy:
  %shifted = sub nuw i32 %narrow, 3
  %index = zext i32 %shifted to i64
  %address = getelementptr inbounds i32, ptr %in, i64 %index
  %x = load i32, ptr %address
  store i32 %x, ptr %mine
  br label %done
done:
  ret void)");
}

TEST_P(Widen, IndicesCompareExactlyWhereTheyWrap) {
  constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  constexpr auto edges = std::to_array<std::int64_t>(
      {0, 1, 7, 8, 64, 65, -1, -5, -64, 1LL << 32, least, least + 3, most, most - 3});
  std::string body = "%bound = load i64, ptr %in\n%add = add i64 %n, %lane\n%sub = sub i64 %n, %lane\n";
  int row = 0;
  for (const char* index : {"add", "sub"})
    for (const char* predicate : {"eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"})
      body += fmt::format(
          "%test{0} = icmp {1} i64 %{2}, %bound\n%word{0} = zext i1 %test{0} to i32\n"
          "%place{0} = getelementptr [64 x i32], ptr %mine, i64 {0}\nstore i32 %word{0}, ptr %place{0}\n",
          row++, predicate, index);
  const std::string text = kernel_with(body + "ret void");
  const LaneKernel reference = LaneKernel::one_at_a_time(text, lanes());
  const LaneKernel widened = LaneKernel::widened(text, GetParam());
  for (const std::int64_t base : edges) {
    for (const std::int64_t bound : edges) {
      Words expected(64 * row);
      Words actual = expected;
      reference(expected.data(), &bound, base);
      widened(actual.data(), &bound, base);
      ASSERT_EQ(actual, expected) << "base " << base << ", bound " << bound;
    }
  }
}

TEST_P(Widen, AccessesStayInsideGuardPages) {
  for (const int size : {1, 2, 4, 8}) {
    for (const int step : {1, -1, 3, -2}) {
      const std::string text = kernel_with(fmt::format(R"(
  %index = mul i64 %lane, {1}
  %from = getelementptr i{0}, ptr %in, i64 %index
  %to = getelementptr i{0}, ptr %out, i64 %index
  %is.whole = icmp eq i64 %n, {2}
  br i1 %is.whole, label %whole, label %tail
whole:
  %x = load i{0}, ptr %from
  %flipped = xor i{0} %x, -1
  store i{0} %flipped, ptr %to
  ret void
tail:
  %inside = icmp slt i64 %lane, %n
  br i1 %inside, label %part, label %done
part:
  %y = load i{0}, ptr %from
  %negated = sub i{0} 0, %y
  store i{0} %negated, ptr %to
  br label %done
done:
  ret void)",
                                                       8 * size, step, lanes()));
      const LaneKernel reference = LaneKernel::one_at_a_time(text, lanes());
      const LaneKernel widened = LaneKernel::widened(text, GetParam());
      const GuardedPage in;
      const GuardedPage expected;
      const GuardedPage actual;
      for (int n = 1; n <= static_cast<int>(lanes()); ++n) {
        const int reach = (n - 1) * step * size;
        const int last = static_cast<int>(in.bytes().size()) - size;
        for (const int first : {std::max(0, -reach), last - std::max(0, reach)}) {
          reference(&expected.bytes()[first], &in.bytes()[first], n);
          widened(&actual.bytes()[first], &in.bytes()[first], n);
          ASSERT_TRUE(std::ranges::equal(actual.bytes(), expected.bytes()))
              << n << " elements of " << size << " bytes, step " << step;
        }
      }
    }
  }
}

TEST_P(Widen, LanesCooperateThroughShufflesAndSharedMemory) {
  std::string body = "%ticket = alloca i32, !skel.shared !{}\n%sum1 = load i32, ptr %source\n";
  for (unsigned distance = 1; distance < lanes(); distance *= 2)
    body += fmt::format(
        "%other{0} = call i32 @skel.shuffle_xor.i32(i32 %sum{0}, i32 {0})\n"
        "%sum{1} = add i32 %sum{0}, %other{0}\n",
        distance, 2 * distance);
  body += fmt::format(R"(
  %leads = icmp eq i64 %lane, 0
  br i1 %leads, label %take, label %taken
take:
  %counter = getelementptr i32, ptr %out, i64 64
  %old = atomicrmw add ptr %counter, i32 1 acq_rel
  store i32 %old, ptr %ticket
  br label %taken
taken:
  %seen = load i32, ptr %ticket
  %is.last = icmp eq i32 %seen, 1
  br i1 %is.last, label %finish, label %done
finish:
  store i32 %sum{}, ptr %mine
  br label %done
done:
  ret void)",
                      lanes());
  const LaneKernel kernel =
      LaneKernel::widened(kernel_with(body, "declare i32 @skel.shuffle_xor.i32(i32, i32)"), GetParam());

  const Words in = random_words(1);
  Words out(65);
  Words expected = out;
  kernel(out.data(), in.data(), 0);
  expected.back() = 1;
  EXPECT_EQ(out, expected);
  kernel(out.data(), in.data(), 0);
  expected.back() = 2;
  std::fill_n(expected.begin(), lanes(), std::accumulate(in.begin(), in.begin() + lanes(), 0));
  EXPECT_EQ(out, expected);
}

// `--gtest_shuffle --gtest_random_seed=N --gtest_repeat=M` explores further.
TEST(WidenRandom, ControlFlowMatchesOneLaneAtATime) {
  constexpr std::uint32_t programs = 60;
  const std::uint32_t first =
      GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * programs : 0;
  for (std::uint32_t seed = first; seed < first + programs && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    expect_same_as_lanes(random_kernel(seed), {.lanes = std::array{4U, 8U, 2U, 16U, 8U}[seed % 5],
                                               .cpu = seed % 7 == 0 ? Cpu::Baseline : Cpu::Host,
                                               .passes = seed % 2 == 0 ? "" : reshaping_passes});
  }
}

}  // namespace
}  // namespace skel::test

#include <xmmintrin.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <locale>
#include <skel/device_info.hpp>
#include <thread>
#include <tuple>
#include <vector>

#include "runtime/api/device_access.hpp"
#include "runtime/cpu/cpu_device.hpp"
#include "runtime/cpu/host_device.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

// The promises of docs/promises.md that belong to no one operation.
namespace skel::test {
namespace {

using std::int64_t;

/// Of the bits of sums and scans whose every addition rounds.
std::string digest_of_sums() {
  const Array x = random::normal<float>({1500, 1001}, 7);
  std::uint64_t digest = 0;
  for (const Array<float>& result :
       {sum(x), sum(x, 0), sum(x, 1), variance(x), cumsum(flatten(x)), cumsum(x, 0)}) {
    eval(result);
    digest = 31 * digest + item(sum(cast<std::uint64_t>(bit_cast<std::uint32_t>(result))));
  }
  return "digest " + std::to_string(digest) + ";";
}

[[noreturn]] void print_digest_and_exit() {
  std::cerr << digest_of_sums();
  std::_Exit(0);
}

SKEL_TEST(Promises, FloatSumsIgnoreTheThreadCount) {
  if (!on("cpu") || on_group()) GTEST_SKIP() << "only the cpu device has a thread count";
  const char* const setting = std::getenv("SKEL_THREADS");
  const std::string before = setting != nullptr ? setting : "";
  const std::string digest = digest_of_sums();
  for (const char* count : {"1", "7"}) {
    setenv("SKEL_THREADS", count, 1);
    EXPECT_EXIT(print_digest_and_exit(), testing::ExitedWithCode(0), digest) << count;
  }
  setenv("SKEL_THREADS", before.c_str(), 1);
}

class LesserProcessor final : public runtime::HostDevice {
 public:
  LesserProcessor() : HostDevice("a lesser processor", {.has_double = false, .has_exact_float = false}) {}

  std::shared_ptr<runtime::LoadedKernel> load(const runtime::KernelImage& image) override {
    return runtime::cpu_device().load(image);
  }
};

SKEL_TEST(Promises, ADeviceThatCannotKeepOneSaysSo) {
  if (!on("cpu") || on_group()) GTEST_SKIP() << "it stands in for the cpu device";
  // The plan cache refers to it until exit.
  static auto* const processor = new LesserProcessor;
  const DeviceScope scope(api::public_device(*processor));
  const Array<float> x{1, 2};
  EXPECT_TRUE(throws<DeviceError>([] { eval(Array<double>{1} + 1); }, {"no double"}));
  for (const Array<float>& result : {Array(x + 1), sum(x), cumsum(x), scatter_add(x, Array<int>{0, 0}, x)})
    EXPECT_TRUE(throws<DeviceError>([&] { eval(result); }, {"not exact", "Math::fast"}));
  EXPECT_TRUE(holds(reverse(x), {2, 1}));
  const MathScope fast(Math::fast);
  EXPECT_TRUE(holds(cumsum(x + 1) + sum(x), {5, 8}));
}

SKEL_TEST(Promises, ACallerThatFlushesDenormalsChangesNothing) {
  constexpr unsigned flushing = 0x8040;
  const Array x = array(std::vector(300'000, 0x1p-140f));
  const unsigned before = _mm_getcsr();
  _mm_setcsr(before | flushing);
  const float least = item(min(x * 0.5f + 0x1p-145f));
  const float total = item(sum(x(range(0, 4))));
  const unsigned after = _mm_getcsr();
  _mm_setcsr(before);
  EXPECT_EQ(least, 0x1.1p-141f);
  EXPECT_EQ(total, 0x1p-138f);
  EXPECT_EQ(after, before | flushing);
}

SKEL_TEST(Promises, TheGlobalLocaleNeitherMattersNorChanges) {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale commas(std::locale::classic(), new Commas);
  const std::locale before = std::locale::global(commas);
  std::string text;
  EXPECT_NO_THROW({
    const auto widened = opencl_function<float(int)>("float func(int a) { return a + 2000.25f; }");
    text = to_string(exp2(Array<float>{10, -1}) + map(widened, Array<int>{-1000}));
  });
  EXPECT_EQ(std::locale::global(before), commas);
  EXPECT_EQ(text, "[2024.25 1000.75]");
}

SKEL_TEST(Promises, BadInputPrintsNothing) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  EXPECT_THROW(opencl_function<int(int)>("#warning hm\nint func(int a) { return b; }"), CompileError);
  EXPECT_THROW(device("cuda:99"), DeviceError);
  EXPECT_THROW(device("opencl:99"), DeviceError);
  EXPECT_THROW(emit("code", "cpu:none", Array<int>{1} + 1), Error);
  EXPECT_THROW(to_vector(take(Array<int>{1}, Array<int>{1})), IndexError);
  EXPECT_THROW(eval(iota(int64_t{1} << 50)), MemoryError);
  const std::string printed = testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr();
  EXPECT_EQ(printed, "");
}

SKEL_TEST(Promises, ABadIndexSparesWhatIsEvaluatedWithIt) {
  const Array x = counting<int>({5000});
  const Array indices = x + 1;
  const Array gathered = take(x, indices);
  const Array scattered = scatter(x, indices, 0);
  const Array sibling = indices * 2;
  EXPECT_NO_THROW(eval(gathered, scattered, sibling));
  EXPECT_EQ(item(max(sibling)), 10'000);
  EXPECT_EQ(item(max(select(indices < 5000, gathered, 0))), 4999);
  EXPECT_THROW(item(max(gathered)), IndexError);
  EXPECT_THROW(item(scattered(7)), IndexError);
}

SKEL_TEST(Promises, ScansKeepTheElementTypeAndItsOrder) {
  EXPECT_TRUE(holds(cumsum(Array<std::uint8_t>{200, 100, 250}), {200, 44, 38}));
  EXPECT_TRUE(holds(cumsum(cast<int>(Array<std::uint8_t>{200, 100})), {200, 300}));
  EXPECT_TRUE(holds(cummin(Array<float>{0, -0.0f, 0, NAN, -1}), {0, -0.0f, -0.0f, NAN, NAN}));
  EXPECT_TRUE(holds(cummax(Array<float>{-0.0f, 0, -0.0f, NAN, 1}), {-0.0f, 0, 0, NAN, NAN}));
}

SKEL_TEST(Promises, EmptyArraysWorkEverywhere) {
  const Array none = array(std::vector<float>(), {0, 3});
  const Array<int> no_indices;
  for (const Array<float>& result :
       {Array(exp(none) + 1), cumsum(none, 0), cumsum(none, 1), sort(none, 0), sort(none), reverse(none),
        shift(none, {1, 1}, border::mirror), concat({none, none}), take(none, no_indices),
        scatter_add(none, no_indices, none), filter(none, no_indices > 0), segment_sum(none, Array<int>{0}),
        random::normal<float>({0, 3}, 1), Array(none - max(none, 1, keepdims)),
        to(to(none, "reference"), none.device())})
    EXPECT_TRUE(holds(result, {0, 3}, {}));
  EXPECT_TRUE(holds(argsort(none), {0, 3}, {}));
  EXPECT_TRUE(holds(nonzero(none), {}));
  EXPECT_EQ(item(dot(none, none)), 0);
}

SKEL_TEST(Promises, AStoredArrayMayHaveOverFourBillionElements) {
  if (on_group() || current_device().info().device_class != DeviceClass::gpu ||
      current_device().info().largest_buffer_bytes < std::size_t{10} << 30)
    GTEST_SKIP() << "it needs a GPU with room for two arrays of 4 GiB";
  constexpr int64_t size = (int64_t{1} << 32) + 1000;
  const Array x = cast<std::uint8_t>(iota(size) % 251);
  eval(x);
  const Array sums = cumsum(cast<std::uint8_t>(reverse(x) < 251));
  eval(sums);
  EXPECT_EQ(item(x(-1)), (size - 1) % 251);
  EXPECT_EQ(item(count(x == 0)), (size + 250) / 251);
  EXPECT_EQ(item(sums(-2)), (size - 1) % 256);
}

SKEL_TEST(Recompiling, SpecialScalarsAreParametersToo) {
  SKEL_SKIP_ON_REFERENCE();
  const Array x = counting<float>({100});
  for (const float a : {0.0f, 1.0f, -1.0f, 2.0f, -0.0f, 0.5f, INFINITY, NAN})
    for (const float b : {0.0f, 1.0f, 2.0f}) eval(x * a + x * b + x / a);
  EXPECT_LE(stats().compiles, 4 * member_count());
}

SKEL_TEST(Recompiling, WindowsSlideTogetherOrApart) {
  SKEL_SKIP_ON_REFERENCE();
  SKEL_SKIP_ON_GROUP();
  const Array x = counting<short>({1000});
  const auto window = [&](int begin) { return x(range(begin, begin + 100)); };
  for (int begin = 0; begin < 50; ++begin) ASSERT_EQ(to_vector(window(begin + 8) - window(begin))[9], 8);
  EXPECT_LE(stats().compiles, 4);
  reset_stats();
  for (int one = 0; one < 9; ++one)
    for (int other = 100; other < 109; ++other)
      ASSERT_EQ(to_vector(window(one) + window(other))[0], one + other);
  EXPECT_LE(stats().compiles, 4);
}

SKEL_TEST(Recompiling, AShiftOfATableTakesAnyOffsets) {
  SKEL_SKIP_ON_REFERENCE();
  SKEL_SKIP_ON_GROUP();
  const Array x = counting<int>({41, 51});
  for (int down = -4; down <= 4; ++down)
    for (int across = -4; across <= 4; ++across)
      ASSERT_EQ(to_vector(shift(x, {down, across}, border::clamp) ^ 0)[20 * 51 + 20],
                (20 - down) * 51 + 20 - across);
  EXPECT_LE(stats().compiles, 4);
}

SKEL_TEST(Lifetimes, ThreadsRecordCompileAndFailAtOnce) {
  const Array shared = reshape(counting<int>({60'000}) % 7, {200, 300});
  const int steps = on("reference") ? 20 : 300;
  const auto work = [&](int id) {
    const DeviceScope scope(shared.device());
    Array x = shared;
    for (int step = 0; step < steps; ++step) x = step % (id + 2) == 0 ? Array(x + 1) : Array(~~x);
    const int added = (steps + id + 1) / (id + 2);
    EXPECT_EQ(item(max(x)), 6 + added);
    EXPECT_THROW(item(sum(take(shared, Array<int>{200 + id}))), IndexError);
    EXPECT_EQ(item(cumsum(flatten(x - shared))(-1)), 60'000 * added);
    EXPECT_EQ(item(sort(shared)(id, -1)), 6);
    EXPECT_EQ(filter(shared, shared == id).size(), (60'000 + 6 - id) / 7);
  };
  std::vector<std::jthread> threads(4);
  for (int id = 0; std::jthread & thread : threads) thread = std::jthread(work, id++);
}

}  // namespace
}  // namespace skel::test

#include <string>
#include <tuple>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

// A loop's cost is unknown, so fusion must never run one twice.
namespace skel::test {
namespace {

template <class X>
int loops_in(const X& x) {
  const std::string text = emit("kernel", "cpu", x);
  int count = 0;
  for (std::size_t at = text.find("= loop"); at != std::string::npos; at = text.find("= loop", at + 1))
    count += text.substr(at, text.find('\n', at) - at).find("value") == std::string::npos ? 1 : 0;
  return count;
}

SKEL_TEST(LoopFusion, ALoopIsNotRunAgainInsideAnother) {
  SKEL_SKIP_ON_REFERENCE();
  const auto add_up = [](auto term) {
    return std::get<0>(for_loop(0, 100, [&](auto k, auto s) { return s + term(k); }, 0));
  };
  const Array first =
      generate({8}, [&](auto i) { return add_up([&](auto k) { return cast<int>(i) + cast<int>(k); }); });
  const Array second =
      generate({1}, [&](auto) { return add_up([&](auto k) { return at(first + 1, border::wrap, k); }); });
  EXPECT_TRUE(mentions(explain(second), {"2 kernels"}));
  EXPECT_TRUE(holds(second, {100 * 4951 + 100 * (12 * 28 + 6)}));
}

SKEL_TEST(LoopFusion, AllValuesOfALoopComeFromOneRun) {
  SKEL_SKIP_ON_REFERENCE();
  const auto [ones, twos] = map(
      [](auto v) {
        return for_loop(0, 3, [&](auto, auto a, auto b) { return std::tuple(a + v, b + 2 * v); }, 0, 0);
      },
      counting<int>({100'000}) % 2);
  const Array result = sum(twos + max(ones));
  EXPECT_EQ(loops_in(result), 1);
  EXPECT_EQ(item(result), 600'000);
}

SKEL_TEST(LoopFusion, ABodyThatIsTooDeepIsAnError) {
  SKEL_SKIP_ON_REFERENCE();
  const auto deep = [](auto v) {
    const auto body = [&](auto, auto s) {
      for (int k = 0; k < 6000; ++k) s = s * v + v;
      return s;
    };
    return std::get<0>(for_loop(0, 2, body, v));
  };
  EXPECT_TRUE(throws<CompileError>([&] { eval(map(deep, Array<int>{1, 2})); }, {"10000 operations deep"}));
}

}  // namespace
}  // namespace skel::test

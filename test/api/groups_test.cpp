// What is particular to groups. The rest of the suite checks the values of every operation on them.

#include <filesystem>
#include <numeric>
#include <skel/device_info.hpp>

#include "test/api/common.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"
#include "test/support/scratch.hpp"

namespace skel::test {
namespace {

#define SKEL_NEEDS_GROUP() \
  if (!on_group()) GTEST_SKIP() << "it needs a group of devices"

using Floats = Array<float>;

Floats noise(const Shape& shape, int seed = 1) {
  Floats x = random::uniform<float>(shape, seed);
  eval(x);
  return x;
}

template <class... X>
std::int64_t bytes_to_evaluate(const X&... arrays) {
  reset_stats();
  eval(arrays...);
  return stats().bytes_copied;
}

std::vector<double> rising_shares() {
  std::vector<double> shares(member_count());
  std::iota(shares.begin(), shares.end(), 0);
  return shares;
}

Floats heat_step(const Floats& u, border::Rule rule) {
  return stencil([](auto w) { return 0.25f * (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1)); }, u, 1, rule);
}

SKEL_CORE_TEST(Groups, ARadiusMayBeWiderThanAPart) {
  SKEL_NEEDS_GROUP();
  const auto window = [](auto w) { return w(-3) + w(-2) + w(-1) + w(0) + w(1) + w(2) + w(3); };
  for (const Device& group : {current_device(), device("cpu*4"), device("cpu*7")}) {
    const DeviceScope scope(group);
    const Array<int> x{1, 2, 3, 4, 5};
    EXPECT_TRUE(holds(stencil(window, x, 3, border::constant(0)), {10, 15, 15, 15, 14})) << group;
    EXPECT_TRUE(holds(stencil(window, x, 3, border::wrap), {22, 24, 21, 18, 20})) << group;
  }
}

SKEL_CORE_TEST(Groups, ThereMayBeFewerElementsThanMembers) {
  SKEL_NEEDS_GROUP();
  const DeviceScope scope(member_count() > 2 ? current_device() : "cpu*3");
  const Array<int> x{7, 3};
  EXPECT_TRUE(holds(cumsum(x), {7, 10}));
  EXPECT_TRUE(holds(sort(x), {3, 7}));
  EXPECT_TRUE(holds(filter(x, x < 5), {3}));
  EXPECT_EQ(item(argmin(x)), 1);
  EXPECT_EQ(item(sum(x(range(0, 1)))), 7);
}

SKEL_CORE_TEST(Groups, ElementWiseWorkIsOneKernelAMemberAndMovesNothing) {
  SKEL_NEEDS_GROUP();
  const Floats a = noise({300, 50});
  const Floats b = noise({300, 50}, 2);
  EXPECT_EQ(bytes_to_evaluate(Floats(flatten(a * b + sqrt(a)) - 1)), 0);
  EXPECT_EQ(stats().launches, std::ssize(current_device().members()));
  EXPECT_EQ(bytes_to_evaluate(Floats(a / sum(a, 1, keepdims)), transpose(b), sort(b)), 0);
}

SKEL_CORE_TEST(Groups, ASumMovesOnlyPartialResults) {
  SKEL_NEEDS_GROUP();
  const Floats x = noise({100'000});
  const std::int64_t pairs = member_count() * (member_count() - 1);
  const std::int64_t moved = bytes_to_evaluate(sum(x * x));
  EXPECT_GT(moved, 0);
  EXPECT_LE(moved, pairs * 4);
  EXPECT_LE(bytes_to_evaluate(cumsum(x)), pairs * 4);
  EXPECT_LE(bytes_to_evaluate(histogram(x, 10, 0.0f, 1.0f)), pairs * 10 * 8);
  EXPECT_LE(bytes_to_evaluate(take(x, Array<int>{5, 99'999, 50'000})), pairs * 3 * 8);
}

SKEL_CORE_TEST(Groups, AChainOfHeatStepsExchangesOneDeepHalo) {
  SKEL_NEEDS_GROUP();
  constexpr std::int64_t columns = 100;
  for (const auto& [rule, steps] : {std::pair{border::clamp, 1}, {border::clamp, 5}, {border::wrap, 5}}) {
    const auto heat = [&] {
      Floats u = noise({600, columns});
      for (int step = 0; step < steps; ++step) u = heat_step(u, rule);
      return u;
    };
    const std::int64_t halos = 2 * (member_count() - (rule == border::wrap ? 0 : 1));
    const std::int64_t moved = bytes_to_evaluate(heat());
    EXPECT_EQ(stats().launches, std::ssize(current_device().members()));
    EXPECT_GT(moved, 0);
    EXPECT_LE(moved, halos * steps * columns * 4);
    EXPECT_TRUE(agrees_with_cpu(heat));
  }
}

SKEL_TEST(Groups, BlocksDoNotDriftOverManySteps) {
  SKEL_NEEDS_GROUP();
  Floats u = noise({90, 8});
  const Distribution first = distribution_of(u);
  for (int step = 0; step < 40; ++step) eval(u = pad(u(range(2, last)), {{0, 2}, {0, 0}}, border::clamp));
  EXPECT_EQ(distribution_of(u), first);
}

SKEL_TEST(Groups, NothingIsGatheredInOnePlace) {
  SKEL_NEEDS_GROUP();
  if (member_count() < 3) GTEST_SKIP() << "two members cannot have less than half each";
  constexpr std::int64_t side = 600;
  const std::vector<std::function<Floats(const Floats&)>> operations{
      [](const Floats& x) { return transpose(reshape(x, {side, side})); },
      [](const Floats& x) { return cumsum(x); },
      [](const Floats& x) { return filter(x, x < 0.5f); },
      [](const Floats& x) { return sort(x); },
      [](const Floats& x) { return sort(floor(x)); },
      [](const Floats& x) { return cast<float>(argsort(x)); }};
  const auto peak = [](Device where, const std::function<Floats(const Floats&)>& operation) {
    const DeviceScope scope(where);
    const Floats x = noise({side * side});
    reset_stats();
    eval(operation(x));
    return stats().peak_bytes;
  };
  for (std::size_t k = 0; k < operations.size(); ++k)
    EXPECT_LT(peak(current_device(), operations[k]), peak("cpu", operations[k]) / 2) << "operation " << k;

  // Blocks pass through these one at a time. With whole operands they would need 6 and 9 on three members.
  const Array<int> spread = cast<int>(iota(side * side) * 7919 % (side * side));
  eval(spread);
  const double block = side * side * 4.0 / static_cast<double>(member_count());
  EXPECT_LT(peak(current_device(), [&](const Floats& x) { return take(x, spread); }), 5.2 * block);
  EXPECT_LT(peak(current_device(), [&](const Floats& x) { return scatter_add(x, spread, x); }), 7.2 * block);
}

SKEL_CORE_TEST(Groups, LargeIrregularWorkCrossesMembers) {
  SKEL_NEEDS_GROUP();
  constexpr int count = 70'001;
  const auto positions = [](int length) { return random::integers<int>({length}, 0, count, 3); };
  const auto keys = [] { return floor(noise({count}) * 50) - 20; };
  EXPECT_TRUE(agrees_with_cpu([&] { return take(noise({count}), positions(count)); }));
  EXPECT_TRUE(agrees_with_cpu([&] { return take(noise({count, 2}), positions(9)); }));
  EXPECT_TRUE(agrees_with_cpu([&] { return scatter(noise({count}), positions(count), noise({count}, 2)); }));
  EXPECT_TRUE(agrees_with_cpu([&] { return argsort(keys()); }));
  EXPECT_TRUE(agrees_with_cpu([&] { return filter(noise({count, 2}), keys() < 0); }));
}

SKEL_CORE_TEST(Groups, ABandedSparseProductMovesOnlyTheBand) {
  SKEL_NEEDS_GROUP();
  constexpr int rows = 200'001;
  // Rows have 2, 3 and 4 entries in turn, in columns near their own.
  const auto product = [] {
    const Array<int> row = iota<int>(rows + 1);
    const Array<int> offsets = 3 * row - minimum(row % 3, 1);
    const Array<int> columns =
        clamp(iota<int>(3 * rows) / 3 + random::integers<int>({3 * rows}, -9, 9, 1), 0, rows - 1);
    const Floats values = floor(noise({3 * rows}) * 9);
    const Floats x = floor(noise({rows}, 2) * 9);
    eval(offsets, columns, values, x);
    // The first looks at the columns.
    eval(take(x, columns));
    reset_stats();
    return segment_sum(values * take(x, columns), offsets);
  };
  eval(product());
  EXPECT_LT(stats().bytes_copied, rows * 4 / 60 * member_count());
  EXPECT_TRUE(agrees_with_cpu(product));

  const Floats x = noise({rows});
  EXPECT_TRUE(agrees_with_cpu([] {
    const Array<int> near = clamp(iota<int>(rows) + 5, 0, rows - 1);
    eval(near);
    return shift(take(noise({2, rows}), near, 1), {0, 7}, border::wrap);
  }));
  EXPECT_TRUE(holds(segment_sum(x * 0 + 1, Array<int>{4, 4, 4, 4, 9, rows}), {0, 0, 0, 5, rows - 9}));
  const Array<int> beyond = iota<int>(rows) + 1;
  eval(beyond);
  EXPECT_TRUE(throws<IndexError>([&] { item(sum(take(x, beyond))); }));
  for (const Array<int>& offsets : {Array<int>{0, 5, 3, 9, 9, 9}, {0, 5, 9, 9, 9, rows + 1}})
    EXPECT_TRUE(throws<IndexError>([&] { to_vector(segment_sum(x, offsets)); }));
}

SKEL_CORE_TEST(Groups, EveryDistributionGivesTheSameValues) {
  SKEL_NEEDS_GROUP();
  const std::vector distributions{Distribution::single(member_count() - 1), Distribution::copy(),
                                  Distribution::block(rising_shares()),
                                  Distribution::block({}, 1).with_halo(2)};
  for (std::size_t k = 0; k < distributions.size(); ++k) {
    EXPECT_TRUE(agrees_with_cpu([&] {
      const Array<int> a = distribute(counting<int>({12, 9}), distributions[k]);
      const Array<int> b = distribute(a * 2, distributions[(k + 1) % distributions.size()]);
      return Array<int>(cumsum(shift(a, {1, -2}, border::mirror) + b, 0) + sum(a) + max(b, 0));
    })) << distributions[k];
  }
}

SKEL_CORE_TEST(Groups, DistributionsAreKeptAndFollowed) {
  SKEL_NEEDS_GROUP();
  const std::int64_t members = member_count();
  const Floats x = noise({5 * members * (members - 1)});
  std::vector<double> lengths = rising_shares();
  for (double& length : lengths) length *= 10;
  const Floats uneven = distribute(x, Distribution::block(rising_shares()));
  EXPECT_EQ(distribution_of(uneven), Distribution::block(lengths));
  EXPECT_EQ(distribution_of(uneven * 2 + iota<float>(x.size())), Distribution::block(lengths));
  EXPECT_EQ(distribution_of(distribute(x, Distribution::single(1)) + 1), Distribution::single(1));
  EXPECT_EQ(distribution_of(sum(x)), Distribution::copy());

  reset_stats();
  distribute(uneven, Distribution::block(lengths));
  EXPECT_EQ(stats().bytes_copied + stats().launches, 0);
  const Floats with_halo = distribute(x, Distribution::block().with_halo(2));
  const Floats table = distribute(x, Distribution::copy());
  EXPECT_EQ(bytes_to_evaluate(stencil([](auto w) { return w(-2) + w(2); }, with_halo, 2, border::clamp),
                              take(table, reverse(iota(x.size())))),
            0);
}

SKEL_CORE_TEST(Groups, PartsGoInAndComeOut) {
  const Device group = current_device();
  const std::int64_t members = member_count();
  const Array<int> numbers = distribute(iota<int>(members), Distribution::block());
  // Member k gives k rows that are full of k.
  std::vector<Array<int>> own;
  for (const Array<int>& part : local_parts(numbers)) {
    const DeviceScope scope(part.device());
    own.push_back(full({item(part), 2}, item(part)));
  }
  reset_stats();
  const Array<int> joined = from_parts(group, own);
  EXPECT_EQ(stats().bytes_copied, 0);
  std::vector<int> expected;
  for (int k = 0; k < members; ++k) expected.insert(expected.end(), 2 * static_cast<std::size_t>(k), k);
  EXPECT_TRUE(holds(joined, {std::ssize(expected) / 2, 2}, expected));

  const Array<int> x = distribute(iota<int>(10), Distribution::block().with_halo(1));
  const std::vector<Array<int>> parts = local_parts(x);
  const std::vector<std::int64_t> offsets = local_offsets(x);
  ASSERT_EQ(parts.size(), group.members().size());
  for (std::size_t k = 0; k < parts.size(); ++k) {
    std::vector<int> values(parts[k].size());
    std::iota(values.begin(), values.end(), offsets[k]);
    EXPECT_EQ(parts[k].device(), group.members()[k]);
    EXPECT_TRUE(holds(parts[k], values));
  }
  EXPECT_TRUE(holds(from_parts(group, parts), to_vector(x)));

  int digits = 0;
  for (int k = 0; k < members; ++k) digits = 10 * digits + k;
  const Array<int> merged =
      from_copies(group, local_parts(numbers), [](auto a, auto b) { return 10 * a + b; });
  EXPECT_TRUE(holds(merged, {digits}));
}

SKEL_CORE_TEST(Groups, AFileThatOneRankLacksIsAnErrorOnAll) {
  SKEL_NEEDS_GROUP();
  const Array<int> x = counting<int>({2, 50, 3});
  const std::string path = scratch_path("parts.npy");
  save_npy(path, x);
  EXPECT_TRUE(holds(load_npy<int>(path), x.shape(), to_vector(x)));
  if (local_offsets(x).front() == 0) std::filesystem::remove(path);
  EXPECT_TRUE(throws<FileError>([&] { load_npy<int>(path); }, {"load_npy", "parts.npy"}));
  std::filesystem::remove(path);
}

SKEL_CORE_TEST(Groups, AGpuGetsMoreThanAProcessor) {
  SKEL_NEEDS_GROUP();
  const std::vector<double> shares = distribution_of(noise({1 << 20})).shares;
  const std::vector<Device> members = current_device().members();
  const auto is_gpu = [](Device member) { return member.info().device_class == DeviceClass::gpu; };
  const double ratio = is_gpu(members.front()) == is_gpu(members.back()) ? 1
                       : is_gpu(members.front())                         ? 16
                                                                         : 1 / 16.0;
  EXPECT_NEAR(shares.front() / shares.back() / ratio, 1, 0.01);
}

SKEL_CORE_TEST(Groups, BadDistributionsAndPartsAreRefused) {
  SKEL_NEEDS_GROUP();
  const Floats x = noise({10});
  const auto refuses = [&](const Distribution& wanted, std::string_view why) {
    return throws<Error>([&] { distribute(x, wanted); }, {"distribute", why});
  };
  EXPECT_TRUE(refuses(Distribution::single(99), "its members are 0 to"));
  EXPECT_TRUE(refuses(Distribution::block({1}), "a share for each"));
  EXPECT_TRUE(refuses(Distribution::block(std::vector<double>(member_count())), "above 0"));
  EXPECT_TRUE(refuses(Distribution::block(std::vector<double>(member_count(), -1)), "not negative"));
  EXPECT_TRUE(refuses(Distribution::block({}, 1), "axis"));
  EXPECT_TRUE(refuses(Distribution::block().with_halo(-1), "negative"));
  EXPECT_TRUE(refuses(Distribution::copy().with_halo(1), "only blocks"));

  const Device group = current_device();
  EXPECT_TRUE(
      throws<Error>([&] { from_parts(group, std::vector<Floats>()); }, {"from_parts", "one for each"}));
  std::vector<Floats> parts = local_parts(distribute(noise({2, 9}), Distribution::block(rising_shares(), 1)));
  EXPECT_TRUE(throws<ShapeError>([&] { from_parts(group, parts); }, {"equal except along axis 0"}));
  parts.front() = x;
  EXPECT_TRUE(throws<DeviceError>([&] { from_parts(group, parts); }, {"must be on one device"}));
  EXPECT_TRUE(throws<DeviceError>([&] { to(x, "cpu,reference"); }, {"reference cannot share"}));
}

SKEL_CORE_TEST(Groups, AnErrorOnOneMemberReachesAll) {
  SKEL_NEEDS_GROUP();
  const Array<int> x = counting<int>({30});
  const Array<int> spoiled = take(x, x + 1);
  EXPECT_TRUE(throws<IndexError>([&] { to_vector(spoiled); }));
  EXPECT_TRUE(throws<IndexError>([&] { to_vector(sort(spoiled)(range(0, 1))); }));
  EXPECT_TRUE(throws<IndexError>([&] { filter(x, spoiled > 0); }));
  EXPECT_EQ(item(sum(select(x > 0, reverse(spoiled), 0))), 29 * 30 / 2);
  const Distribution on_last = Distribution::single(member_count() - 1);
  EXPECT_TRUE(throws<MemoryError>([&] { distribute(zeros<float>({std::int64_t{1} << 45}), on_last); }));
  EXPECT_EQ(item(sum(x)), 29 * 30 / 2);
}

SKEL_CORE_TEST(Groups, RanksThatGoTheirOwnWayAreTold) {
  if (member_count() == std::ssize(current_device().members())) GTEST_SKIP() << "it needs several ranks";
  const Array<int> x = counting<int>({30});
  const Array<int> y = counting<int>({30});
  const bool is_first = local_offsets(x).front() == 0;
  const std::vector<std::function<void()>> slips{[&] { item(is_first ? max(x) : min(x)); },
                                                 [&] { item(sum(x * (is_first ? 1 : 100))); },
                                                 [&] { item(sum(is_first ? x : y)); },
                                                 [&] { to_vector(is_first ? x : y); },
                                                 [&] { counting<int>({is_first ? 30 : 31}); },
                                                 [&] { distribute(x, Distribution::single(is_first ? 0 : 1)); }};
  for (const std::function<void()>& slip : slips) {
    EXPECT_TRUE(throws<DeviceError>(slip, {"different calls"}));
    if (is_first) explain(x + 1);
    EXPECT_EQ(item(sum(x + y)), 29 * 30);
  }
}

SKEL_TEST(Groups, AMemberMustHaveRoomForItsPart) {
  SKEL_NEEDS_GROUP();
  const Device group = "cpu*2@1MiB";
  std::vector<Floats> parts;
  for (const Device& member : group.members()) {
    const DeviceScope scope(member);
    parts.push_back(noise({1 << 19}));
  }
  EXPECT_TRUE(throws<MemoryError>([&] { from_parts(group, parts); }));
  const DeviceScope scope(group);
  EXPECT_TRUE(throws<MemoryError>([&] { noise({1 << 20}); }));
  EXPECT_LT(item(max(noise({400'000}))), 1);
}

SKEL_CORE_TEST(Groups, ExplainShowsDistributionsAndTransfers) {
  SKEL_NEEDS_GROUP();
  const DeviceScope scope("cpu*2");
  const Floats u = noise({10, 4});
  reset_stats();
  EXPECT_TRUE(
      mentions(explain(sum(heat_step(u, border::clamp))),
               {"f32 {10, 4}, block on axis 0 (5, 5)", "phase 2", "partial results", "member 1: 1 kernel",
                "[5:6, 0:4] of array 0 from member 1 to member 0, 16 bytes", "f32 {}, copy"}));
  EXPECT_TRUE(mentions(explain(sort(flatten(u))), {"sorted run"}));
  EXPECT_EQ(stats().launches + stats().bytes_copied + stats().allocations, 0);
}

SKEL_TEST(Groups, ReproducibleSumsIgnoreTheSplit) {
  SKEL_NEEDS_GROUP();
  const MathScope scope{Math::reproducible};
  for (const Distribution& distribution : {Distribution::block(), Distribution::block(rising_shares())})
    EXPECT_TRUE(agrees_with_cpu([&] {
      return sum(distribute(random::normal<float>({200'003}, 1) * exp(noise({200'003}) * 40), distribution));
    }));
}

}  // namespace
}  // namespace skel::test

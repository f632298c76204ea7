#include <algorithm>

#include "test/scenarios/scenario.hpp"

namespace skel::test {
namespace {

using Floats = std::vector<float>;

SKEL_TEST(Scenario08, Scale) {
  const Program program(common_kernels, {.size = 1 << 20});
  EXPECT_EQ(program.device(), here());
  Floats values = random_values(program.size().count(), 0.0F, 20.0F);
  const auto [least, most] = std::ranges::minmax(values);
  EXPECT_TRUE(least >= 0 && least < 1 && most > 19 && most < 20);
  values[5] = 2.5F;
  const Buffer<float> source =
      Buffer<float>::make({.device = program.device(), .access = BufferAccess::read_write, .values = values});
  const Buffer<float> result = program.buffer<float>();

  Kernel kernel = program.kernel("scale", 5432.1F, std::nullopt, label("result"));
  kernel.set("result", result);
  kernel.set(0, 5432.1F).set(1, std::optional(source)).set(2, result);
  EXPECT_EQ(kernel.global_size().count(), 1048576U);
  kernel.launch();

  Floats found(values.size());
  result.read(found);
  for (float& value : values) value *= 5432.1F;
  EXPECT_TRUE(found == values);
  EXPECT_EQ(found[5], 13580.25F);
}

SKEL_TEST(Scenario09, ZeroFill) {
  Program program(common_kernels, {.size = {4, 8}});
  EXPECT_EQ(program.buffer<int>({.fill = 9}).read(), Ints(32, 9));
  EXPECT_EQ(program.buffer<int>().read(), Ints(32, 0));
  EXPECT_EQ(program.buffer<int>({.fill = 7}).read(), Ints(32, 7));

  const Ints values(32, 1);
  EXPECT_TRUE(
      throws<ArgumentError>([&] { program.buffer<int>({.values = values, .fill = 7}); }, {"not both"}));
  program.set_size({});
  EXPECT_TRUE(throws<ArgumentError>([&] { program.buffer<int>(); }, {"no default size"}));
}

SKEL_TEST(Scenario10, Labels) {
  const Program program(common_kernels, {.size = 2});
  const Buffer<float> result = program.buffer<float>();
  // Only the kernel holds the source.
  Kernel kernel =
      program.kernel("scale", label("by", 2.0F), Buffer<float>(here(), {1, 2}), label("result", result));
  kernel.launch();
  EXPECT_EQ(result.read(), (Floats{2, 4}));
  kernel.set("by", 3.0F).launch();
  EXPECT_EQ(result.read(), (Floats{3, 6}));

  EXPECT_TRUE(throws<ArgumentError>([&] { kernel.set("destination", result); }, {"scale", "by, result"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { kernel.set(3, result); }, {"scale", "no argument 3"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { kernel.set(2, program.buffer<int>()); },
                                    {"scale", "destination", "buffer of float", "buffer of int"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { program.kernel("scale", 1.0F, result); },
                                    {"scale", "3 arguments", "given 2"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { program.kernel("scales"); }, {"\"scales\"", "saxpy"}));
  kernel.set(0, 4.0F).launch();
  EXPECT_EQ(result.read(), (Floats{4, 8}));
}

SKEL_TEST(Scenario11, LaunchShape) {
  const Program program(common_kernels);
  const Buffer<int> ids(here(), 8);
  const Kernel store = program.kernel("store_id", ids);
  EXPECT_TRUE(throws<ArgumentError>([&] { store.launch(); }, {"store_id", "no global size"}));
  store.launch({.global = 4, .offset = 2});
  EXPECT_EQ(ids.read(), (Ints{0, 0, 2, 3, 4, 5, 0, 0}));

  const Buffer<int> values(here(), {1, 2, 3, 4, 5, 6, 7, 8});
  const Buffer<int> sums(here(), 2);
  program.kernel("group_sums", values, local<int>(4), sums).launch({.global = 8, .local = 4});
  Ints found(2);
  sums.start_read(found);
  here().synchronize();
  EXPECT_EQ(found, (Ints{10, 26}));
}

}  // namespace
}  // namespace skel::test

#include <array>

#include "test/scenarios/scenario.hpp"

namespace skel::test {
namespace {

struct Item {
  float weight;
  int count;
  char tag;
};
using Float4 = Vec<float, 4>;

/// A kernel and a task reject these arguments in the same words.
void expect_rejected(const char* kernel, const std::vector<KernelArgument>& arguments,
                     std::initializer_list<std::string_view> phrases) {
  EXPECT_TRUE(throws<ArgumentError>([&] { Program(common_kernels).kernel(kernel, arguments); }, phrases));
  EXPECT_TRUE(throws<ArgumentError>([&] { environment_on(here()).submit(kernel, {.global = 1}, arguments); },
                                    phrases));
}

SKEL_TEST(Arguments, WrongCountsTypesAndSizesNameTheKernelAndTheArgument) {
  const Buffer<int> ints(here(), 4);
  const Buffer<float> floats(here(), 4);
  const Buffer<Item> items(here(), 1);
  const Buffer<Float4> vectors(here(), 1);
  expect_rejected("affine", {ints, 1}, {"affine", "values, factor, term", "given 2"});
  expect_rejected("affine", {ints, 1, 1, 1}, {"affine", "given 4"});
  expect_rejected("affine", {floats, 1, 1}, {"affine", "0 (values)", "buffer of int", "buffer of float"});
  expect_rejected("affine", {ints.as<unsigned>(), 1, 1}, {"(values)", "buffer of uint"});
  expect_rejected("affine", {1, 1, 1}, {"(values)", "given int by value"});
  expect_rejected("affine", {ints, ints, 1}, {"1 (factor)", "takes int by value"});
  expect_rejected("affine", {ints, 1, nullptr}, {"2 (term)", "null pointer"});
  expect_rejected("affine", {ints, 1, std::size_t{1}}, {"(term)", "ulong"});
  expect_rejected("scale", {2.0, floats, floats}, {"scale", "(factor)", "float", "double"});
  expect_rejected("group_sums", {ints, ints, ints}, {"(shared)", "local memory of int"});
  expect_rejected("group_sums", {ints, local<int>(0), ints}, {"(shared)", "0 elements"});
  expect_rejected("weigh", {Item{}, items, Vec<float, 2>{}, vectors}, {"(step)", "float4", "float2"});
  expect_rejected("weigh", {Item{}, items, Float4{}, floats}, {"(out)", "float4", "buffer of float"});
  expect_rejected("weigh", {std::array<int, 2>{}, items, Float4{}, vectors},
                  {"(extra)", "12 bytes", "8 bytes"});
  expect_rejected("weigh", {Item{}, floats.as<std::array<int, 4>>(), Float4{}, vectors},
                  {"(items)", "16 bytes"});
}

SKEL_TEST(Arguments, WhatOnlyTasksTakeIsAnErrorForAKernel) {
  const Program program(common_kernels);
  Ints host(4);
  EXPECT_TRUE(throws<ArgumentError>([&] { program.kernel("store_id", output(host)); }, {"(out)", "Buffer"}));
  const Buffer<int> elsewhere(device("cpu*2").members()[1], 4);
  EXPECT_TRUE(throws<WrongDeviceError>([&] { program.kernel("store_id", elsewhere); },
                                       {"store_id", "(out)", "cpu#1"}));
}

SKEL_TEST(Arguments, BadWorkSizesAreErrors) {
  const Kernel kernel = Program(common_kernels).kernel("store_id", Buffer<int>(here(), 8));
  EXPECT_TRUE(throws<ArgumentError>([&] { kernel.launch({.global = 8, .local = 3}); },
                                    {"store_id", "3 does not divide"}));
  EXPECT_TRUE(
      throws<ArgumentError>([&] { kernel.launch({.global = 8, .local = 0}); }, {"0 does not divide"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { kernel.launch({.global = -1}); }, {"-1"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { kernel.launch({.global = {SIZE_MAX, 2}}); }, {"overflows"}));
  kernel.launch({.global = 0});
  EXPECT_EQ(stats().launches, 0);
  EXPECT_TRUE(throws<MemoryError>([] { Buffer<int>(here(), SIZE_MAX / 2); }));
}

SKEL_TEST(Arguments, StructsAndVectorsKeepTheirLayouts) {
  const Buffer<Item> items(here(), {{1.5F, 2, 1}, {2.0F, 3, 4}});
  const auto out = Buffer<Float4>::make({.size = 2, .fill = Float4{1, 2, 3, 4}});
  Program(common_kernels).kernel("weigh", Item{0, 10, 0}, items, Float4{1, 0, -1, 2}, out).launch({2});
  EXPECT_EQ(out.as<float>().read(), (std::vector<float>{15, 2, -11, 32, 21, 2, -17, 44}));
}

SKEL_TEST(Arguments, APlaceholderIsANullPointer) {
  const Buffer<int> answer(here(), 1);
  Kernel kernel =
      Program(common_kernels, {.size = 1}).kernel("is_null", std::optional<Buffer<int>>(), answer);
  kernel.launch();
  EXPECT_EQ(answer.item(), 1);
  kernel.set(0, answer).launch();
  EXPECT_EQ(answer.item(), 2);
}

SKEL_TEST(Arguments, SubBuffersMayStartAnywhere) {
  const Program program(common_kernels);
  const Buffer<int> values(here(), {0, 1, 2, 3, 4, 5, 6, 7});
  program.kernel("reverse", values.slice(1, 4), values.slice(5, 8)).launch({3});
  EXPECT_EQ(values.read(), (Ints{0, 1, 2, 3, 4, 3, 2, 1}));
  const Buffer<int> middle = values.slice(3, 5);
  program.kernel("saxpy", 2, middle, middle, middle).launch({2});
  values.slice(0, 2).fill(-1);
  values.slice(7, 8).write({70});
  EXPECT_EQ(values.read(), (Ints{-1, -1, 2, 9, 12, 3, 2, 70}));
  EXPECT_EQ(middle.clone().read(), (Ints{9, 12}));
}

SKEL_TEST(Arguments, NoWriteIsLostWhereTwoOverlap) {
  const Program program("kernel void both(global int* a, global int* b) { a[7] = 1; b[0] = 2; }",
                        {.device = here()});
  const Buffer<int> whole(here(), 8);
  const auto launch = [&] { program.kernel("both", whole, whole.slice(4, 8)).launch({1}); };
  if (here().kind() == DeviceKind::opencl) {
    EXPECT_TRUE(throws<ArgumentError>(launch, {"argument 1 (b)", "overlaps"}));
  } else {
    launch();
    EXPECT_EQ(whole.read(), (Ints{0, 0, 0, 0, 2, 0, 0, 1}));
  }
}

SKEL_TEST(Arguments, AnOutputThatIsNeverWrittenIsAnError) {
  Environment tasks = environment_on(here());
  Ints from(2);
  Ints to(2);
  EXPECT_TRUE(throws<ArgumentError>([&] { tasks.submit("reverse", {.global = 2}, output(to), input(from)); },
                                    {"argument 0 (from)", "never writes"}));
}

SKEL_TEST(Arguments, DevicesNeverGetDifferentHeaders) {
  write_file("answer.h", "#define ANSWER 3");
  Environment tasks({.devices = logical("*2")});
  tasks.load(write_file("answer.cl",
                        "#include \"answer.h\"\nkernel void answer(global int* out) { *out = ANSWER; }"));
  write_file("answer.h", "#define ANSWER 4");
  int answer = 0;
  const auto ask = [&](Device device) {
    tasks.submit("answer", {.global = 1, .device = device}, output(answer)).wait();
  };
  ask(tasks.devices()[0]);
  EXPECT_EQ(answer, 3);
  EXPECT_TRUE(throws<CompileError>([&] { ask(tasks.devices()[1]); }, {"answer.cl", "have changed"}));
}

}  // namespace
}  // namespace skel::test

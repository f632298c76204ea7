#include <cases.h>
#include <kernels.h>

#include "runtime/exports/format.hpp"
#include "test/skelc/both_ways.hpp"
#include "test/skelc/stored/1/version1.h"

float halved_above_one(float x) { return x > 1 ? x / 2 : x; }

namespace skel::test {
namespace {

SKEL_CORE_TEST(SkelcCall, WrongShapesNameTheLineThatRefusesThem) {
  SKEL_SKIP_WITHOUT_EDITION();
  const Buffer<float> six(current_device(), 6);
  EXPECT_TRUE(throws<ShapeError>([&] { cases::blend({six, {2, 3}}, {six, {3, 2}}, 0.0f); },
                                 {"blend: ", "{2, 3} and {3, 2}", "cases.cpp:"}));
  EXPECT_TRUE(throws<ShapeError>([&] { kernels::edges({six, {1, 3, 2}}); }, {"edges: ", "edges.hpp:"}));
  EXPECT_TRUE(
      throws<ShapeError>([] { cases::summary(Buffer<double>(current_device(), 0)); }, {"summary: ", "{0}"}));
  EXPECT_TRUE(
      throws<ShapeError>([&] { kernels::softmax({six, {2, 4}}); }, {"x has the shape {2, 4}", "6 elements"}));
  EXPECT_TRUE(throws<ShapeError>([&] { kernels::softmax({six, {-2, -3}}); }, {"negative"}));
  EXPECT_TRUE(throws<ShapeError>([&] { kernels::softmax({six, {INT64_MAX, 2}}); }, {"overflows"}));
}

SKEL_TEST(SkelcCall, ABadIndexIsAnError) {
  SKEL_SKIP_WITHOUT_EDITION();
  const Device here = current_device();
  const Buffer<std::uint8_t> table(here, {5, 6, 7});
  EXPECT_EQ(cases::look_up(table, Buffer<int>(here, {2, 0})).buffer.read(),
            (std::vector<std::uint8_t>{7, 5}));
  EXPECT_TRUE(throws<IndexError>([&] { cases::look_up(table, Buffer<int>(here, {2, 3})); }, {"look_up: "}));
  EXPECT_TRUE(throws<IndexError>([&] { cases::look_up(table.slice(0, 0), Buffer<int>(here, {0, 0})); }));
  EXPECT_TRUE(cases::look_up(table.slice(0, 0), Buffer<int>(here, 0)).buffer.empty());
}

TEST(SkelcDevices, WrongOnesAreNamed) {
  EXPECT_TRUE(
      throws<DeviceError>([] { cases::weighted_steps(Buffer<int>("cpu", 3), Buffer<int>("cpu@9MiB", 2)); },
                          {"x is on cpu", "weights is on cpu@9MiB"}));
  EXPECT_TRUE(throws<DeviceError>([] { cases::summary(Buffer<double>("reference", 3)); },
                                  {"compiled for cpu:x86-64-v4", "cannot run on reference"}));
}

DLTensor describe(const Buffer<float>& buffer, std::span<std::int64_t> shape) {
  const DeviceKind kind = buffer.kind();
  const std::string name = buffer.device().name();
  return {.data = buffer.native().as<void*>(),
          .device = kind == DeviceKind::cpu ? DLDevice{kDLCPU, 0}
                                            : DLDevice{kind == DeviceKind::cuda ? kDLCUDA : kDLOpenCL,
                                                       std::stoi(name.substr(name.find(':') + 1))},
          .ndim = static_cast<int>(shape.size()),
          .dtype = {kDLFloat, 32, 1},
          .shape = shape.data()};
}

SKEL_CORE_TEST(SkelcCall, CTakesAndGivesDlpackTensors) {
  SKEL_SKIP_WITHOUT_EDITION();
  const Buffer<float> values(current_device(), {99, 4, 8, 12, 0, 2, 0});
  std::array<std::int64_t, 2> shape{2, 3};
  std::array<std::int64_t, 2> strides{3, 1};
  DLTensor rgb = describe(values, shape);
  rgb.strides = strides.data();
  rgb.byte_offset = sizeof(float);
  current_device().synchronize();

  DLManagedTensor* result = nullptr;
  const skel_status status = cases_luminance(&rgb, &result);
  ASSERT_EQ(status.code, SKEL_OK) << status.message;
  const DLTensor& given = result->dl_tensor;
  EXPECT_EQ(given.device.device_type, rgb.device.device_type);
  EXPECT_EQ(given.device.device_id, rgb.device.device_id);
  EXPECT_EQ(std::vector(given.shape, given.shape + given.ndim), std::vector<std::int64_t>{2});
  EXPECT_EQ(given.dtype.code, kDLFloat);
  EXPECT_EQ(Buffer<float>::wrap(current_device(), given.data, 2).read(), (std::vector<float>{8, 1}));
  result->deleter(result);
}

std::vector<float> take_values(DLManagedTensor* result, Device reader) {
  const DLTensor& given = result->dl_tensor;
  std::vector<float> values = Buffer<float>::wrap(reader, given.data, given.shape[0]).read();
  result->deleter(result);
  return values;
}

SKEL_CORE_TEST(SkelcCall, CReadsCompactInputsInPlaceAndPacksOthersOnTheirDevice) {
  SKEL_SKIP_WITHOUT_EDITION();
  const Buffer<float> values(current_device(), {0, 4, 8, 12, 16, 20, 24, 28});
  current_device().synchronize();
  std::array<std::int64_t, 2> shape{2, 3};
  const auto luminance = [&](std::array<std::int64_t, 2> strides, int first, int launches) {
    DLTensor rgb = describe(values, shape);
    rgb.strides = strides.data();
    rgb.byte_offset = first * sizeof(float);
    DLManagedTensor* result = nullptr;
    reset_stats();
    const skel_status status = cases_luminance(&rgb, &result);
    if (status.code != SKEL_OK) throw Error(status.message);
    EXPECT_EQ(stats().launches, launches);
    // The first call brings the function's three weights.
    EXPECT_LE(stats().bytes_copied, 3 * sizeof(float));
    return take_values(result, current_device());
  };
  EXPECT_EQ(luminance({3, 1}, 0, 1), (std::vector<float>{4, 16}));
  EXPECT_EQ(luminance({1, 2}, 1, 2), (std::vector<float>{12, 16}));
  EXPECT_EQ(luminance({-4, -1}, 7, 2), (std::vector<float>{24, 8}));
  EXPECT_EQ(luminance({5, 0}, 1, 2), (std::vector<float>{4, 24}));
}

SKEL_CORE_TEST(SkelcCall, CKeepsToTheOrderOfTheCallersStream) {
  if (on_group() || !(on("cuda") || on("opencl"))) GTEST_SKIP() << "only CUDA and OpenCL have streams";
  // A logical device has a queue of its own.
  const Device caller = current_device().name() + "@64MiB";
  const Buffer<float> values(caller, 6);
  const Program program(R"(
      kernel void late_fill(global float* to, float value) {
        uint state = get_global_id(0) + 1;
        for (int k = 0; k < 10000000; ++k) state ^= state << 13, state ^= state >> 17, state ^= state << 5;
        to[get_global_id(0)] = state == 0 ? 0 : value;
      })",
                        {.device = caller, .size = 6});
  std::array<std::int64_t, 2> shape{2, 3};
  const DLTensor rgb = describe(values, shape);
  // The first call is too slow to overtake anything.
  for (const float value : {4.0f, 8.0f}) {
    program.kernel("late_fill", values, value).launch();
    DLManagedTensor* result = nullptr;
    const skel_status status =
        cases_luminance_on_stream(&rgb, &result, native_queue(caller).queue.as<void*>());
    ASSERT_EQ(status.code, SKEL_OK) << status.message;
    EXPECT_EQ(take_values(result, caller), std::vector(2, value));
  }
}

TEST(SkelcFromC, MistakesGiveACodeAndAMessage) {
  const Buffer<float> values("cpu", 6);
  std::array<std::int64_t, 2> shape{2, 3};
  std::array<std::int64_t, 2> strides{1, INT64_MAX};
  const auto expect = [&](skel_code code, std::string_view phrase,
                          const std::function<void(DLTensor&)>& spoil) {
    DLTensor rgb = describe(values, shape);
    spoil(rgb);
    DLManagedTensor stale{};
    DLManagedTensor* result = &stale;
    const skel_status status = cases_luminance(&rgb, &result);
    EXPECT_EQ(status.code, code);
    EXPECT_TRUE(mentions(status.message, {"luminance: rgb", phrase}));
    EXPECT_EQ(result, nullptr);
  };
  expect(SKEL_SHAPE_ERROR, "must have rank 2", [](DLTensor& x) { x.ndim = 1; });
  expect(SKEL_SHAPE_ERROR, "-1 axes", [](DLTensor& x) { x.ndim = -1; });
  expect(SKEL_ARGUMENT_ERROR, "must have type", [](DLTensor& x) { x.dtype.code = kDLInt; });
  expect(SKEL_ARGUMENT_ERROR, "24 bits", [](DLTensor& x) { x.dtype.bits = 24; });
  expect(SKEL_SHAPE_ERROR, "beyond any memory", [&](DLTensor& x) { x.strides = strides.data(); });
  expect(SKEL_ARGUMENT_ERROR, "multiple of 4", [](DLTensor& x) { x.byte_offset = 1; });
  expect(SKEL_ARGUMENT_ERROR, "no data", [](DLTensor& x) { x.data = nullptr; });
  expect(SKEL_DEVICE_ERROR, "type 7", [](DLTensor& x) { x.device.device_type = kDLVulkan; });
  expect(SKEL_DEVICE_ERROR, "cuda:999", [](DLTensor& x) { x.device = {kDLCUDA, 999}; });
  DLManagedTensor* result = nullptr;
  EXPECT_EQ(cases_luminance(nullptr, &result).code, SKEL_ARGUMENT_ERROR);
  const DLTensor rgb = describe(values, shape);
  EXPECT_EQ(cases_luminance(&rgb, nullptr).code, SKEL_ARGUMENT_ERROR);
}

TEST(SkelcFormat, ANewerOrDamagedObjectIsAnError) {
  const std::span<const std::byte> saved = skel_export_cases_summary.interface;
  const auto call_with = [&](std::size_t position) {
    std::vector bytes(saved.begin(), saved.end());
    bytes[position] ^= std::byte{0x40};
    skel_export changed{.interface = {bytes.data(), bytes.size()}};
    detail::call_export<Tensor<double, 0>>(changed);
  };
  EXPECT_TRUE(throws<FileError>([&] { call_with(8); }, {"65, is newer"}));
  EXPECT_TRUE(throws<FileError>([&] { call_with(saved.size() - 1); }, {"damaged"}));
  EXPECT_TRUE(throws<ArgumentError>([] { detail::call_export<Tensor<double, 0>>(skel_export_cases_summary); },
                                    {"header does not match"}));
}

// The objects in stored/1 were written when the format had that version. Never write them again.
SKEL_CORE_TEST(SkelcStored, Version1StillRuns) {
  const Array<float> x{1, 4, 0, 2};
  EXPECT_TRUE(holds(map(halved_above_one, x), {1, 2, 0, 1}));
  SKEL_SKIP_WITHOUT_EDITION();
  const auto [running, picked] = version1::work(tensor<1>(x), 3);
  EXPECT_EQ(running.buffer.read(), (std::vector<int>{3, 9, 9, 12}));
  EXPECT_EQ(picked.buffer.read(), (std::vector<float>{2, 1}));

  const Buffer<float> backwards(current_device(), {2, 0, 4, 1});
  std::int64_t extent = 4;
  std::int64_t stride = -1;
  DLTensor given = describe(backwards, {&extent, 1});
  given.strides = &stride;
  given.byte_offset = 3 * sizeof(float);
  int three = 3;
  const DLTensor factor{.data = &three, .device = {kDLCPU, 0}, .dtype = {kDLInt, 32, 1}};
  DLManagedTensor* first = nullptr;
  DLManagedTensor* second = nullptr;
  const skel_status status = version1_work(&given, &factor, &first, &second);
  ASSERT_EQ(status.code, SKEL_OK) << status.message;
  first->deleter(first);
  EXPECT_EQ(take_values(second, current_device()), (std::vector<float>{2, 1}));
}

}  // namespace
}  // namespace skel::test

#include <array>
#include <skel/dlpack.hpp>

#include "test/interop/foreign.hpp"

namespace skel::test {
namespace {

/// Another library's tensor: every second of the host's values, from the last, twice over.
template <class Managed>
struct Given {
  Given() {
    managed.dl_tensor = {values.data(), {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape.data(), strides.data(), 20};
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { ++static_cast<Given*>(self->manager_ctx)->deletions; };
  }

  std::array<int, 6> values{0, 1, 2, 3, 4, 5};
  std::array<std::int64_t, 2> shape{3, 2};
  std::array<std::int64_t, 2> strides{-2, 0};
  Managed managed{};
  int deletions = 0;
};

/// As DLPack 1.0 declares it, which is later than the header of some systems.
struct Versioned {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};

TEST(Dlpack, TheDeleterIsCalledOnceWhenNothingNeedsTheTensor) {
  Given<DLManagedTensor> given;
  Array x = from_dlpack<int>(&given.managed);
  EXPECT_EQ(x.device(), device("cpu"));
  DLManagedTensor* const passed_on = to_dlpack(x);
  const Array<int> y = std::exchange(x, {}) * 2;
  EXPECT_TRUE(holds(y, {3, 2}, {10, 10, 6, 6, 2, 2}));
  EXPECT_EQ(passed_on->dl_tensor.data, &given.values[5]);
  EXPECT_EQ(given.deletions, 0);
  passed_on->deleter(passed_on);
  eval(y);
  EXPECT_EQ(given.deletions, 1);
}

TEST(Dlpack, EmptyTensorsAndMissingPartsAreFine) {
  Given<DLManagedTensor> given;
  given.shape[0] = 0;
  EXPECT_EQ(from_dlpack<int>(&given.managed).shape(), (Shape{0, 2}));
  EXPECT_EQ(given.deletions, 1);
  given.shape[0] = 3;
  given.managed.dl_tensor.strides = nullptr;
  given.managed.dl_tensor.byte_offset = 0;
  given.managed.deleter = nullptr;
  EXPECT_TRUE(holds(from_dlpack<int>(&given.managed), {3, 2}, {0, 1, 2, 3, 4, 5}));
  EXPECT_TRUE(holds(from_dlpack<int>(given.managed.dl_tensor), {3, 2}, {0, 1, 2, 3, 4, 5}));
}

TEST(Dlpack, ARefusedTensorIsStillTheCallers) {
  Given<DLManagedTensor> given;
  EXPECT_TRUE(throws<ArgumentError>([&] { from_dlpack<float>(&given.managed); },
                                    {"from_dlpack: ", "int", "not float"}));
  given.managed.dl_tensor.dtype.lanes = 4;
  EXPECT_TRUE(throws<ArgumentError>([&] { from_dlpack<int>(&given.managed); }, {"4 lanes"}));
  given.managed.dl_tensor.ndim = 9;
  EXPECT_TRUE(throws<ShapeError>([&] { from_dlpack<int>(&given.managed); }, {"9 axes", "up to 8"}));
  EXPECT_TRUE(
      throws<ArgumentError>([] { from_dlpack<int>(static_cast<DLManagedTensor*>(nullptr)); }, {"null"}));
  EXPECT_EQ(given.deletions, 0);
}

TEST(Dlpack, VersionedTensorsGoBothWays) {
  Given<Versioned> given;
  given.managed.version = {2, 0};
  EXPECT_TRUE(throws<ArgumentError>([&] { from_dlpack<int>(&given.managed); }, {"version 1"}));
  given.managed.version = {1, 1};
  auto* const passed_on = to_dlpack<Versioned>(from_dlpack<int>(&given.managed));
  EXPECT_EQ(passed_on->version.major, 1);
  EXPECT_EQ(passed_on->flags, 1);
  EXPECT_EQ(given.deletions, 0);
  EXPECT_TRUE(holds(from_dlpack<int>(passed_on)(all, 0), {5, 3, 1}));
  EXPECT_EQ(given.deletions, 1);
}

SKEL_CORE_TEST(Dlpack, ARoundTripKeepsTheMemoryAndTheStrides) {
  SKEL_SKIP_WITHOUT_ONE_MEMORY();
  const Array x = counting<float>({4, 6});
  reset_stats();
  DLManagedTensor* const tensor = to_dlpack(transpose(x)(range(1, 6, 2)));
  const DLTensor& given = tensor->dl_tensor;
  EXPECT_EQ(given.device.device_type, on("cuda") ? kDLCUDA : on("opencl") ? kDLOpenCL : kDLCPU);
  EXPECT_EQ(std::vector(given.shape, given.shape + given.ndim), integers({3, 4}));
  EXPECT_EQ(std::vector(given.strides, given.strides + given.ndim), integers({2, 6}));
  EXPECT_EQ(given.byte_offset, on("opencl") ? sizeof(float) : 0);
  const std::uintptr_t place = place_of(lend(x)) + sizeof(float);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(given.data) + given.byte_offset, place);
  const Array back = from_dlpack<float>(tensor);
  EXPECT_EQ(place_of(lend(back)), place);
  EXPECT_EQ(stats().bytes_copied, 0);
  EXPECT_EQ(stats().launches, 0);
  EXPECT_TRUE(holds(back(1), {3, 9, 15, 21}));
}

template <Element T>
void expect_type(int code) {
  DLManagedTensor* const tensor = to_dlpack(to(array({T{0}, T{1}}), "cpu"));
  EXPECT_EQ(tensor->dl_tensor.dtype.code, code);
  EXPECT_EQ(tensor->dl_tensor.dtype.bits, 8 * sizeof(T));
  EXPECT_EQ(to_vector(from_dlpack<T>(tensor)), (std::vector{T{0}, T{1}}));
}

TEST(Dlpack, EveryKindOfElementHasItsCode) {
  expect_type<bool>(6);
  expect_type<std::int8_t>(kDLInt);
  expect_type<std::uint64_t>(kDLUInt);
  expect_type<double>(kDLFloat);
  expect_type<half>(kDLFloat);
  expect_type<bfloat16>(kDLBfloat);
  expect_type<std::complex<double>>(kDLComplex);
}

}  // namespace
}  // namespace skel::test

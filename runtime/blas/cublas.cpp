#include <fmt/core.h>

#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/blas/blas.hpp"
#include "runtime/cuda/architecture.hpp"
#include "runtime/cuda/context.hpp"
#include "runtime/cuda/cuda_device.hpp"

namespace skel::runtime::blas {
namespace {

// The part of cuBLAS that skel uses, declared here so that building needs no toolkit.
enum class Status : int { Success = 0, OutOfMemory = 3 };
enum class Operation : int { None = 0, Transpose = 1 };
enum class DataType : int { F32 = 0, F64 = 1, F16 = 2, C64 = 4, C128 = 5, BF16 = 14 };
enum class Arithmetic : int { F32 = 68, F64 = 70, Tf32 = 77 };
enum class Algorithm : int { Default = -1 };
enum class MathMode : int { NoNarrowPartialSums = 16 };
using HandlePointer = struct OpaqueHandle*;

constexpr unsigned first_sm_with_bfloat16 = 80;

// clang-format off
#define SKEL_CUBLAS_FUNCTIONS(X)                                                                             \
  X(create,        cublasCreate_v2,            HandlePointer*)                                               \
  X(set_stream,    cublasSetStream_v2,         HandlePointer, cuda::StreamHandle)                            \
  X(set_math_mode, cublasSetMathMode,          HandlePointer, MathMode)                                      \
  X(gemm,          cublasGemmEx,               HandlePointer, Operation, Operation, int, int, int,           \
                                               const void*, NativeMemory, DataType, int, NativeMemory,       \
                                               DataType, int, const void*, NativeMemory, DataType, int,      \
                                               Arithmetic, Algorithm)                                        \
  X(batched_gemm,  cublasGemmStridedBatchedEx, HandlePointer, Operation, Operation, int, int, int,           \
                                               const void*, NativeMemory, DataType, int, std::int64_t,       \
                                               NativeMemory, DataType, int, std::int64_t, const void*,       \
                                               NativeMemory, DataType, int, std::int64_t, int, Arithmetic,   \
                                               Algorithm)
// clang-format on

struct Functions {
  DriverLibrary library;
  DriverFunction<const char*(Status)> describe = library.find<const char*(Status)>("cublasGetStatusString");
#define SKEL_CUBLAS_MEMBER(member, symbol, ...) \
  DriverFunction<Status(__VA_ARGS__)> member = library.find<Status(__VA_ARGS__)>(#symbol);
  SKEL_CUBLAS_FUNCTIONS(SKEL_CUBLAS_MEMBER)
#undef SKEL_CUBLAS_MEMBER
};

const Functions* load() {
  for (const auto& [file, release] : {std::pair{"libcublas.so.13", 13}, {"libcublas.so.12", 12}}) {
    if (cuda::driver_predates(release)) continue;
    try {
      return new Functions{{file, "install cuBLAS"}};
    } catch (const DeviceError&) {
      continue;
    }
  }
  return nullptr;
}

DataType data_type(ScalarType type) {
  switch (type) {
    case ScalarType::F16: return DataType::F16;
    case ScalarType::BF16: return DataType::BF16;
    case ScalarType::F32: return DataType::F32;
    case ScalarType::F64: return DataType::F64;
    case ScalarType::C64: return DataType::C64;
    default: return DataType::C128;
  }
}

Arithmetic arithmetic_for(const Products& products) {
  if (working_type(products.type) == ScalarType::F64) return Arithmetic::F64;
  return products.is_fast && !is_narrow_float(products.type) ? Arithmetic::Tf32 : Arithmetic::F32;
}

/// A handle on one logical device, made at its first product.
class Cublas final : public Library {
 public:
  Cublas(const Functions& functions, Device& device)
      : functions_(functions),
        context_(cuda::context_of(device)),
        sm_(cuda::sm_number(device.target().architecture)) {}

  bool takes(ScalarType type) const override {
    return is_float(working_type(type)) && (type != ScalarType::BF16 || sm_ >= first_sm_with_bfloat16);
  }

  void multiply(const Products& products) override {
    const cuda::Context::Scope scope(context_);
    const std::lock_guard lock(mutex_);
    if (handle_ == nullptr) start(scope.stream());

    // A real product reads only the first part of each factor.
    alignas(16) static constexpr std::array<float, 2> single_one{1, 0};
    alignas(16) static constexpr std::array<double, 2> double_one{1, 0};
    alignas(16) static constexpr std::array<double, 2> zero{};
    const Arithmetic arithmetic = arithmetic_for(products);
    const void* one = arithmetic == Arithmetic::F64 ? static_cast<const void*>(&double_one) : &single_one;
    const DataType type = data_type(products.type);
    const auto layout = [](const Matrices& x) {
      return x.is_transposed ? Operation::Transpose : Operation::None;
    };
    // cuBLAS is column-major, so it is given the transpose of the product: the operands change places.
    const Matrices& a = products.right;
    const Matrices& b = products.left;
    const Matrices& c = products.result;
    check(products.count == 1
              ? functions_.gemm(handle_, layout(a), layout(b), products.columns, products.rows,
                                products.depth, one, a.first, type, a.pitch, b.first, type, b.pitch, &zero,
                                c.first, type, c.pitch, arithmetic, Algorithm::Default)
              : functions_.batched_gemm(handle_, layout(a), layout(b), products.columns, products.rows,
                                        products.depth, one, a.first, type, a.pitch, a.spacing, b.first, type,
                                        b.pitch, b.spacing, &zero, c.first, type, c.pitch, c.spacing,
                                        products.count, arithmetic, Algorithm::Default),
          "multiply");
  }

 private:
  void start(cuda::StreamHandle stream) {
    HandlePointer handle = nullptr;
    check(functions_.create(&handle), "start");
    check(functions_.set_math_mode(handle, MathMode::NoNarrowPartialSums), "start");
    check(functions_.set_stream(handle, stream), "start");
    DriverLibrary::watch_for_exit();
    handle_ = handle;
  }

  void check(Status status, std::string_view action) const {
    if (status == Status::Success) return;
    const std::string message =
        fmt::format("cuBLAS on {} could not {}: {}", context_.name(), action, functions_.describe(status));
    if (status == Status::OutOfMemory) throw MemoryError(message);
    throw DeviceError(message);
  }

  const Functions& functions_;
  cuda::Context& context_;
  unsigned sm_;
  std::mutex mutex_;
  HandlePointer handle_ = nullptr;
};

}  // namespace

Library* cublas(Device& device) {
  static const Functions* const functions = load();
  if (functions == nullptr) return nullptr;
  // Never destroyed, as devices are not.
  static auto& mutex = *new std::mutex;
  static auto& handles = *new std::map<const Device*, Cublas>;
  const std::lock_guard lock(mutex);
  return &handles.try_emplace(&device, *functions, device).first->second;
}

}  // namespace skel::runtime::blas

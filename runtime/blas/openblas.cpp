#include <array>

#include "runtime/blas/blas.hpp"
#include "runtime/support/driver_library.hpp"

namespace skel::runtime::blas {
namespace {

// The part of CBLAS that skel uses, declared here so that building needs no BLAS.
enum class Order : int { RowMajor = 101 };
enum class Transpose : int { No = 111, Yes = 112 };

/// A complex factor is passed by the address of its parts.
template <class Factor>
using Gemm = void(Order, Transpose, Transpose, int, int, int, Factor, NativeMemory, int, NativeMemory, int,
                  Factor, NativeMemory, int);

template <class Factor>
void multiply_each(const DriverFunction<Gemm<Factor>>& gemm, Factor one, Factor zero, const Products& all) {
  const auto layout = [](const Matrices& x) { return x.is_transposed ? Transpose::Yes : Transpose::No; };
  for (int k = 0; k < all.count; ++k) {
    const auto address = [&](const Matrices& x) { return x.advanced(k * x.spacing, all.type).first; };
    gemm(Order::RowMajor, layout(all.left), layout(all.right), all.rows, all.columns, all.depth, one,
         address(all.left), all.left.pitch, address(all.right), all.right.pitch, zero, address(all.result),
         all.result.pitch);
  }
}

template <class Part>
void multiply_each_complex(const DriverFunction<Gemm<const Part*>>& gemm, const Products& all) {
  const std::array<Part, 2> one{1, 0};
  const std::array<Part, 2> zero{};
  multiply_each(gemm, one.data(), zero.data(), all);
}

class OpenBlas final : public Library {
 public:
  bool takes(ScalarType type) const override { return is_float(part_type(type)); }

  void multiply(const Products& products) override {
    switch (products.type) {
      case ScalarType::F32: return multiply_each(sgemm_, 1.0F, 0.0F, products);
      case ScalarType::F64: return multiply_each(dgemm_, 1.0, 0.0, products);
      case ScalarType::C64: return multiply_each_complex(cgemm_, products);
      default: return multiply_each_complex(zgemm_, products);
    }
  }

 private:
  DriverLibrary library_{"libopenblas.so.0", "install OpenBLAS"};
  DriverFunction<Gemm<float>> sgemm_ = library_.find<Gemm<float>>("cblas_sgemm");
  DriverFunction<Gemm<double>> dgemm_ = library_.find<Gemm<double>>("cblas_dgemm");
  DriverFunction<Gemm<const float*>> cgemm_ = library_.find<Gemm<const float*>>("cblas_cgemm");
  DriverFunction<Gemm<const double*>> zgemm_ = library_.find<Gemm<const double*>>("cblas_zgemm");
};

Library* load() {
  try {
    return new OpenBlas;
  } catch (const DeviceError&) {
    return nullptr;
  }
}

}  // namespace

Library* openblas() {
  static Library* const library = load();
  return library;
}

}  // namespace skel::runtime::blas

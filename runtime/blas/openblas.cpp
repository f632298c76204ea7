#include <fmt/core.h>

#include <array>

#include "runtime/blas/blas.hpp"
#include "runtime/support/driver_library.hpp"

namespace skel::runtime::blas {
namespace {

// The part of CBLAS that skel uses, declared here so that building needs no BLAS.
enum class Order : int { RowMajor = 101 };
enum class Transpose : int { No = 111, Yes = 112 };

/// The routines for one element type. A complex factor is passed by the address of its parts.
template <class Factor>
class Routines {
 public:
  Routines(const DriverLibrary& library, char prefix, Factor one, Factor zero)
      : gemm_(library.find<Gemm>(fmt::format("cblas_{}gemm", prefix).c_str())),
        gemv_(library.find<Gemv>(fmt::format("cblas_{}gemv", prefix).c_str())),
        one_(one),
        zero_(zero) {}

  void multiply(const Products& all) const {
    for (int k = 0; k < all.count; ++k) {
      const auto own = [&](const Matrices& x) { return x.advanced(k * x.spacing, all.type); };
      const Matrices left = own(all.left);
      const Matrices right = own(all.right);
      const NativeMemory result = own(all.result).first;
      if (all.columns == 1)
        apply(left, all.rows, all.depth, right, result);
      else if (all.rows == 1)
        apply(right.transposed(), all.columns, all.depth, left.transposed(), result);
      else
        gemm_(Order::RowMajor, layout_of(left), layout_of(right), all.rows, all.columns, all.depth, one_,
              left.first, left.pitch, right.first, right.pitch, zero_, result, all.result.pitch);
    }
  }

 private:
  using Gemm = void(Order, Transpose, Transpose, int, int, int, Factor, NativeMemory, int, NativeMemory, int,
                    Factor, NativeMemory, int);
  using Gemv = void(Order, Transpose, int, int, Factor, NativeMemory, int, NativeMemory, int, Factor,
                    NativeMemory, int);

  static Transpose layout_of(const Matrices& x) { return x.is_transposed ? Transpose::Yes : Transpose::No; }

  /// A matrix times a column, for which `gemm` would first copy the matrix.
  void apply(const Matrices& matrix, int rows, int depth, const Matrices& column, NativeMemory result) const {
    gemv_(Order::RowMajor, layout_of(matrix), matrix.is_transposed ? depth : rows,
          matrix.is_transposed ? rows : depth, one_, matrix.first, matrix.pitch, column.first,
          column.is_transposed ? 1 : column.pitch, zero_, result, 1);
  }

  DriverFunction<Gemm> gemm_;
  DriverFunction<Gemv> gemv_;
  Factor one_;
  Factor zero_;
};

template <class Part>
constexpr std::array<Part, 2> complex_one{1, 0};
template <class Part>
constexpr std::array<Part, 2> complex_zero{};

class OpenBlas final : public Library {
 public:
  bool takes(ScalarType type) const override { return is_float(part_type(type)); }

  void multiply(const Products& products) override {
    switch (products.type) {
      case ScalarType::F32: return f32_.multiply(products);
      case ScalarType::F64: return f64_.multiply(products);
      case ScalarType::C64: return c64_.multiply(products);
      default: return c128_.multiply(products);
    }
  }

 private:
  DriverLibrary library_{"libopenblas.so.0", "install OpenBLAS"};
  Routines<float> f32_{library_, 's', 1, 0};
  Routines<double> f64_{library_, 'd', 1, 0};
  Routines<const float*> c64_{library_, 'c', complex_one<float>.data(), complex_zero<float>.data()};
  Routines<const double*> c128_{library_, 'z', complex_one<double>.data(), complex_zero<double>.data()};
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

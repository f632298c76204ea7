#include "compiler/api/library_product.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "compiler/api/checks.hpp"
#include "compiler/api/elements.hpp"
#include "compiler/api/layouts.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/jit/evaluate.hpp"
#include "compiler/split/members.hpp"
#include "compiler/split/residence.hpp"
#include "runtime/blas/blas.hpp"
#include "runtime/device/counters.hpp"
#include "runtime/trace/span.hpp"

namespace skel::api {
namespace {

namespace blas = runtime::blas;
using graph::Kind;

/// The libraries take extents as `int`.
constexpr std::int64_t largest_extent = std::numeric_limits<int>::max();

/// Dot products, products over a few coordinates and small ones gain more from fusing.
bool suits_library(std::int64_t rows, std::int64_t columns, std::int64_t depth) {
  constexpr std::int64_t few_coordinates = 4;
  const std::int64_t least_work = rows == 1 || columns == 1 ? 1 << 16 : 512;
  return rows * columns > few_coordinates && depth > few_coordinates &&
         rows * columns >= least_work / depth && std::max({rows, columns, depth}) <= largest_extent;
}

/// An operand, as the library is to read it.
class Factor {
 public:
  explicit Factor(const Handle& x) : shape_(x->shape), layout_(x) {
    const std::lock_guard lock(graph::graph_mutex());
    layout_ = layout_beneath_views(x);
    const bool is_wasteful =
        layout_.source->kind != Kind::Stored && element_count(*layout_.source) > element_count(*x);
    if (is_wasteful || !is_readable()) layout_ = Layout(x);
  }

  const Handle& source() const { return layout_.source; }
  bool is_transposed() const { return column_stride() != 1; }
  std::int64_t pitch() const { return is_transposed() ? column_stride() : row_stride(); }
  /// 0 along an axis that it lacks.
  std::int64_t stride_from_end(int back) const {
    return back > shape_.rank() ? 0 : layout_.strides[shape_.rank() - back];
  }

  blas::Matrices matrices(const runtime::Buffer& memory) const {
    return blas::Matrices{memory.native(), static_cast<int>(pitch()), is_transposed()}.advanced(
        layout_.offset, source()->type);
  }

 private:
  // A vector has no stride across itself, and is given one that makes it a valid matrix.
  std::int64_t column_stride() const { return shape_[-1] == 1 ? 1 : stride_from_end(1); }
  std::int64_t row_stride() const {
    if (shape_[-2] != 1) return stride_from_end(2);
    return is_transposed() ? 1 : shape_[-1].hint();
  }

  bool is_readable() const {
    return (!is_transposed() || row_stride() == 1) && pitch() >= shape_[is_transposed() ? -2 : -1] &&
           pitch() <= largest_extent && std::ranges::min(layout_.strides) >= 0;
  }

  Shape shape_;
  Layout layout_;
};

/// Some neighbouring axes of the batch, along which both operands move evenly.
struct Run {
  std::int64_t count;
  std::int64_t left;
  std::int64_t right;
  std::int64_t result;
};

/// From the innermost outwards. There is at least one.
std::vector<Run> runs_of(const Factor& a, const Factor& b, const Shape& shape) {
  std::vector<Run> runs;
  std::int64_t result = shape[-2] * shape[-1];
  for (int back = 3; back <= shape.rank(); ++back) {
    const Run next{shape[-back], a.stride_from_end(back), b.stride_from_end(back), result};
    result *= next.count;
    if (next.count == 1) continue;
    const auto continues = [&](const Run& run) {
      return next.left == run.left * run.count && next.right == run.right * run.count;
    };
    if (!runs.empty() && continues(runs.back()))
      runs.back().count *= next.count;
    else
      runs.push_back(next);
  }
  if (runs.empty()) runs.push_back({1, 0, 0, 0});
  return runs;
}

/// The library takes the innermost run in one call.
void multiply(runtime::Device& device, blas::Library& library, blas::Products products,
              std::span<const Run> runs) {
  const Run& run = runs.back();
  if (runs.size() > 1) {
    for (std::int64_t k = 0; k < run.count; ++k) {
      multiply(device, library, products, runs.first(runs.size() - 1));
      products.left = products.left.advanced(run.left, products.type);
      products.right = products.right.advanced(run.right, products.type);
      products.result = products.result.advanced(run.result, products.type);
    }
    return;
  }
  // Matrices that follow on from each other, and all meet the same one, are one tall matrix.
  if (run.right == 0 && !products.left.is_transposed && run.count * products.rows <= largest_extent &&
      run.left == std::int64_t{products.left.pitch} * products.rows) {
    products.rows *= static_cast<int>(run.count);
  } else {
    products.count = static_cast<int>(run.count);
    products.left.spacing = run.left;
    products.right.spacing = run.right;
    products.result.spacing = run.result;
  }
  const runtime::trace::Span span(runtime::trace::Category::Kernel, "matmul by the BLAS", device);
  library.multiply(products);
  runtime::counters().launches.fetch_add(1, std::memory_order_relaxed);
}

/// The product, spoiled wherever a bad index has spoiled an element of `operand` along that axis.
Handle spoiled_along(const Handle& product, const Elements& operand, int axis) {
  const Elements is_set = operand.as(ScalarType::Bool);
  const auto axes = static_cast<graph::AxisSet>(1U << (operand.shape().rank() + axis));
  return graph::check(product, graph::reduce(graph::Reducer::Max, (is_set & 0).handle(), axes));
}

}  // namespace

Handle library_product(const Handle& a, const Handle& b, const Shape& shape) {
  if (graph::Trace::active() || current_math() == Math::reproducible || !is_float(working_type(a->type)))
    return {};
  const std::int64_t rows = shape[-2];
  const std::int64_t columns = shape[-1];
  const std::int64_t depth = a->shape[-1];
  if (shape.size() == 0 || !suits_library(rows, columns, depth) ||
      shape.size() / (rows * columns) > largest_extent)
    return {};
  runtime::Device& device = *a->device;
  blas::Library* const library = blas::library_for(device);
  if (library == nullptr) return {};
  if (!library->takes(a->type)) {
    // Widening the matrix would take longer than multiplying it by a vector.
    if (rows == 1 || columns == 1) return {};
    const Handle wide =
        library_product(Elements(a).widened().handle(), Elements(b).widened().handle(), shape);
    return wide ? Elements(wide).as(a->type).handle() : wide;
  }

  const Factor left(a);
  const Factor right(b);
  jit::evaluate(std::array{left.source().get(), right.source().get()});
  if (left.source()->is_on_host || right.source()->is_on_host) return {};
  Handle product = split::allocate_array(a->type, shape, device);
  if (product->is_on_host) return {};

  const split::Memory left_memory = split::memory_of(left.source());
  const split::Memory right_memory = split::memory_of(right.source());
  multiply(device, *library,
           {.type = a->type,
            .count = 1,
            .rows = static_cast<int>(rows),
            .columns = static_cast<int>(columns),
            .depth = static_cast<int>(depth),
            .left = left.matrices(left_memory.values),
            .right = right.matrices(right_memory.values),
            .result = {product->buffer.native(), static_cast<int>(columns)},
            .is_fast = current_math() == Math::fast},
           runs_of(left, right, shape));
  if (left_memory.status.size() != 0) product = spoiled_along(product, a, -1);
  if (right_memory.status.size() != 0) product = spoiled_along(product, b, -2);
  return product;
}

}  // namespace skel::api

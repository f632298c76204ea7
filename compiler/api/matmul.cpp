#include "skel/matmul.hpp"

#include <array>

#include "compiler/api/checks.hpp"
#include "compiler/api/elements.hpp"
#include "compiler/api/library_product.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "skel/reductions.hpp"

namespace skel::detail::untyped {
namespace {

using api::Elements;

constexpr const char* operation = "matmul";

/// The axes before the last two.
Shape batch_of(const Shape& shape) {
  Shape batch;
  for (int axis = 0; axis < shape.rank() - 2; ++axis) batch.push_back(shape[axis]);
  return batch;
}

Shape with_matrices(Shape batch, Extent rows, Extent columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

Shape common_batch(const graph::Node& a, const graph::Node& b) {
  const auto model = [](const graph::Node& x) {
    return graph::constant(x.type, 0, batch_of(x.shape), *x.device);
  };
  try {
    return api::common_shape(operation, std::array{model(a), model(b)});
  } catch (const ShapeError&) {
    api::fail<ShapeError>(operation,
                          "shapes {} and {} do not broadcast before their last two axes; counted from there, "
                          "extents must be equal or 1",
                          to_string(a.shape), to_string(b.shape));
  }
}

/// The matrices' rows as `{..., m, 1, k}`, or their columns as `{..., 1, n, k}`.
Elements lines_of(const Handle& x, bool are_rows) {
  const int last = x->shape.rank() - 1;
  api::View view;
  for (int axis = 0; axis < last - 1; ++axis) view.add_axis(axis, x->shape[axis]);
  if (are_rows) view.add_axis(last - 1, x->shape[-2]);
  view.shape.push_back(1);
  view.add_axis(last, x->shape[-1]);
  if (!are_rows) view.add_axis(last - 1, x->shape[-2]);
  return view.of(x);
}

/// What `all_pairs` records, for any batch.
Handle product_of_all_pairs(const Handle& a, const Handle& b, const Shape& shape) {
  if (shape.rank() == max_rank) {
    // The pairs take one axis more than there is.
    const Shape batch = batch_of(shape);
    const auto merged = [&](const Handle& x) {
      return graph::reshape(api::broadcast(operation, x, with_matrices(batch, x->shape[-2], x->shape[-1])),
                            {batch.size(), x->shape[-2], x->shape[-1]});
    };
    return graph::reshape(product_of_all_pairs(merged(a), merged(b), {batch.size(), shape[-2], shape[-1]}),
                          shape);
  }
  const Elements terms = lines_of(a, true).widened() * lines_of(b, false).widened();
  return Elements(reduce(Reduction::Sum, Argument(terms.handle()), false, Integers(-1))).as(a->type).handle();
}

}  // namespace

Handle matmul(const Argument& a, const Argument& b) {
  api::check_same_device(operation, *a, *b);
  if (a->shape.rank() == 0 || b->shape.rank() == 0)
    api::fail<ShapeError>(operation, "got shapes {} and {}, but each needs an axis; to scale an array, use *",
                          to_string(a->shape), to_string(b->shape));
  const bool has_row = a->shape.rank() == 1;
  const bool has_column = b->shape.rank() == 1;
  const Handle left = api::with_unit_axes(a.handle(), has_row ? 1 : 0, 0);
  const Handle right = api::with_unit_axes(b.handle(), 0, has_column ? 1 : 0);
  if (left->shape[-1] != right->shape[-2])
    api::fail<ShapeError>(
        operation,
        "shapes {} and {} do not fit: the first has rows of {}, and the second columns of {}; "
        "transpose or reshape one",
        to_string(a->shape), to_string(b->shape), left->shape[-1].hint(), right->shape[-2].hint());
  const Shape shape = with_matrices(common_batch(*a, *b), left->shape[-2], right->shape[-1]);
  api::checked_bytes(operation, shape, a->type);

  Handle product = api::library_product(left, right, shape);
  if (!product) product = product_of_all_pairs(left, right, shape);
  const unsigned added = (has_row ? 1U : 0U) | (has_column ? 2U : 0U);
  return api::View::without(shape, static_cast<graph::AxisSet>(added << (shape.rank() - 2))).of(product);
}

}  // namespace skel::detail::untyped

#include "skel/reductions.hpp"

#include <array>

#include "compiler/api/checks.hpp"
#include "compiler/api/complex_product.hpp"
#include "compiler/api/reproducible.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "skel/functions.hpp"
#include "skel/operators.hpp"

namespace skel::detail::untyped {
namespace {

using graph::AxisSet;
using graph::Reducer;

std::string_view name_of(Reduction reduction) {
  constexpr std::array names{"sum",    "prod",   "min",    "max",   "mean",   "variance",
                             "stddev", "argmin", "argmax", "count", "all_of", "any_of"};
  return names[index_of(reduction)];
}

Handle fold(Reducer reducer, const Argument& x, AxisSet axes) {
  if (axes == 0) return x.handle();
  if (reducer == Reducer::Sum && api::reproducible::applies_to(x->type))
    return api::reproducible::sum(x.handle(), axes);
  return graph::reduce(reducer, x.handle(), axes);
}

void check_not_empty(std::string_view operation, const Shape& shape, AxisSet axes) {
  for (int axis = 0; axis < shape.rank(); ++axis)
    if (graph::contains(axes, axis) && shape[axis] == 0)
      api::fail<ShapeError>(operation,
                            "axis {} of shape {} is empty, so there is no such element; test size() first",
                            axis, to_string(shape));
}

Handle extremum(std::string_view operation, Reducer reducer, const Argument& x, AxisSet axes) {
  check_not_empty(operation, x->shape, axes);
  return fold(reducer, x, axes);
}

Handle position(std::string_view operation, Reducer reducer, const Argument& x, AxisSet axes) {
  check_not_empty(operation, x->shape, axes);
  Handle result = axes == 0 ? graph::constant(ScalarType::I64, 0, x->shape, *x->device)
                            : graph::reduce(reducer, x.handle(), axes);
  api::checked_bytes(operation, result->shape, result->type);
  return result;
}

template <class T>
Array<T> average(const Array<T>& x, AxisSet axes) {
  const Shape shape = x.shape();
  Extent count = 1;
  for (int axis = 0; axis < shape.rank(); ++axis)
    if (graph::contains(axes, axis)) count *= shape[axis];
  return wrap<T>(fold(Reducer::Sum, x, axes)) / count;
}

/// The corrected two-pass form of Chan, Golub and LeVeque: the second term removes the rounding error of the
/// mean.
template <class T>
Array<T> spread(const Array<T>& x, AxisSet axes) {
  const Array<T> deviation = x - average(x, axes);
  const Array<T> drift = average(deviation, axes);
  return maximum(average<T>(deviation * deviation, axes) - drift * drift, 0);
}

template <class T>
Handle moment(Reduction reduction, const Argument& operand, AxisSet axes) {
  const Array<T> x = wrap<T>(operand.handle());
  if (reduction == Reduction::Mean) return Access::handle(average(x, axes));
  if (reduction == Reduction::Variance) return Access::handle(spread(x, axes));
  return Access::handle(Array<T>(sqrt(spread(x, axes))));
}

Handle reduce_built_in(Reduction reduction, const Argument& x, AxisSet axes) {
  const std::string_view operation = name_of(reduction);
  switch (reduction) {
    case Reduction::Sum: return fold(Reducer::Sum, x, axes);
    case Reduction::Prod: return fold(Reducer::Prod, x, axes);
    case Reduction::Min: return extremum(operation, Reducer::Min, x, axes);
    case Reduction::Max: return extremum(operation, Reducer::Max, x, axes);
    case Reduction::ArgMin: return position(operation, Reducer::ArgMin, x, axes);
    case Reduction::ArgMax: return position(operation, Reducer::ArgMax, x, axes);
    case Reduction::Count: return fold(Reducer::Sum, cast<std::int64_t>(wrap<bool>(x.handle())), axes);
    case Reduction::AllOf: return fold(Reducer::Min, x, axes);
    case Reduction::AnyOf: return fold(Reducer::Max, x, axes);
    case Reduction::Mean:
    case Reduction::Variance:
    case Reduction::Stddev: break;
  }
  return x->type == ScalarType::F32 ? moment<float>(reduction, x, axes) : moment<double>(reduction, x, axes);
}

Handle reduce_keeping_axes(Reduction reduction, const Argument& x, AxisSet axes) {
  const auto in_built_in_type = [axes](Reduction wanted) {
    return [axes, wanted](const Handle& part) { return reduce_built_in(wanted, Argument(part), axes); };
  };
  const api::Elements elements = x.handle();
  if (is_built_in(x->type) || reduction == Reduction::ArgMin || reduction == Reduction::ArgMax)
    return in_built_in_type(reduction)(elements.widened().handle());
  if (!is_complex(x->type) || reduction == Reduction::Sum || reduction == Reduction::Mean)
    return api::by_parts(in_built_in_type(reduction), elements);
  if (reduction == Reduction::Prod)
    return graph::reduce(api::ComplexProduct(elements).combiner(), {&x.handle(), 1}, axes).front();
  const api::Elements variances = api::by_parts(in_built_in_type(Reduction::Variance), elements);
  const api::Elements variance = variances.real() + variances.imag();
  return (reduction == Reduction::Variance ? variance : api::Elements::apply(Op::Sqrt, variance)).handle();
}

Handle reduce_over(Reduction reduction, const Argument& x, KeepDims keep, AxisSet axes) {
  Handle reduced = reduce_keeping_axes(reduction, x, axes);
  if (keep.value) return reduced;
  return api::View::without(x->shape, axes).of(reduced);
}

}  // namespace

Handle reduce(Reduction reduction, const Argument& x, KeepDims keep) {
  return reduce_over(reduction, x, keep, api::every_axis(x->shape));
}

Handle reduce(Reduction reduction, const Argument& x, KeepDims keep, std::span<const Extent> axes) {
  return reduce_over(reduction, x, keep, api::checked_axes(name_of(reduction), axes, x->shape));
}

}  // namespace skel::detail::untyped

#include "compiler/reference/stream.hpp"

namespace skel::reference {

Stream::Stream(Context& context, const Handle& operand, graph::AxisSet row_axes)
    : context_(&context),
      operand_(operand.get()),
      streamed_(context.outline.streamed_beneath({&operand, 1})),
      walk_(operand->shape, row_axes) {
  for (int axis = 0; axis < operand->shape.rank(); ++axis)
    (graph::contains(row_axes, axis) ? row_length_ : row_count_) *= operand->shape[axis].hint();
}

void Stream::refill() {
  Batch batch(*context_, walk_.next());
  batch.compute(streamed_);
  column_ = batch.column(*operand_);
  taken_ = 0;
}

}  // namespace skel::reference

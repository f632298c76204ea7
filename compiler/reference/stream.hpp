#pragma once

#include "compiler/reference/batch.hpp"

namespace skel::reference {

/// Gives the elements of an operand row after row, where a row is those that differ only along some axes.
class Stream {
 public:
  Stream(Context& context, const Handle& operand, graph::AxisSet row_axes);

  std::int64_t row_length() const { return row_length_; }
  std::int64_t row_count() const { return row_count_; }

  Element next() {
    if (taken_ == column_.size()) refill();
    return column_[taken_++];
  }

 private:
  void refill();

  Context* context_;
  const graph::Node* operand_;
  NodeList streamed_;
  PointWalk walk_;
  std::int64_t row_length_ = 1;
  std::int64_t row_count_ = 1;
  Column column_;
  std::size_t taken_ = 0;
};

}  // namespace skel::reference

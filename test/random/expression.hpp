#pragma once

#include <skel/detail/ops.hpp>
#include <span>
#include <string>
#include <vector>

#include "test/random/script.hpp"

namespace skel::test {

/// One element-wise statement, put together at run time as the expression templates do at compile time.
class Expression {
 public:
  Expression(const Value& array);
  Expression(ScalarType type, Bits scalar);
  Expression(detail::Op op, const std::vector<Expression>& operands);

  ScalarType type() const { return tape_.back().type; }
  /// `op` is `Cast` or `BitCast`. A complex number becomes real as the difference of its parts.
  Expression as(ScalarType type, detail::Op op = detail::Op::Cast) const;
  /// A scalar of the same type.
  Expression number(std::int64_t value) const;
  Value record(Script& script) const;

 private:
  std::vector<detail::TapeEntry> tape_;
  std::vector<Value> arrays_;
  std::vector<Bits> scalars_;
  /// Has an `@` for each array.
  std::string text_;
};

/// Reads the first of `arrays`, and perhaps the rest, scalars and fresh inputs. Their shapes broadcast.
Expression random_expression(Script& script, ScalarType type, std::span<const Value> arrays);

/// An operation of two operands that keeps their type, and rarely loses either's value.
detail::Op random_combiner(Random& random, ScalarType type);

/// `shape` less some leading axes, and with some extents 1.
Shape broadcastable_to(Random& random, const Shape& shape);

}  // namespace skel::test

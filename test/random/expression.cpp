#include "test/random/expression.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <skel/detail/statement.hpp>

namespace skel::test {
namespace {

using detail::Gives;
using detail::Op;

ScalarType complex_of(ScalarType part) {
  return part == ScalarType::F32 ? ScalarType::C64 : ScalarType::C128;
}

/// Grows a tree from the root down, with any operation of the language's table.
class Grower {
 public:
  Grower(Script& script, std::span<const Value> arrays)
      : script_(script), form_(script.form()), arrays_(arrays) {}

  Expression grow(ScalarType type, int depth) {
    if (depth == 0) return next_array().as(type);
    const Op op = form_.one_in(3) ? random_combiner(form_, type) : pick_op(type);
    const ScalarType operand = operand_type(op, type);
    if (op == Op::Cast || op == Op::BitCast) {
      const Expression source = grow(operand, depth - 1);
      return (op == Op::BitCast ? without_nan(source) : source).as(type, op);
    }
    std::vector<Expression> operands;
    const std::int64_t never_scalar = form_.below(info(op).arity);
    for (int i = 0; i < info(op).arity; ++i) {
      const ScalarType wanted = op == Op::Select && i == 0 ? ScalarType::Bool : operand;
      if (i != never_scalar && form_.one_in(3))
        operands.emplace_back(wanted, script_.numbers().scalar(wanted));
      else
        operands.push_back(grow(wanted, form_.one_in(3) ? 0 : depth - 1));
    }
    if (op == Op::CopySign) operands[1] = without_nan(operands[1]);
    return {op, operands};
  }

 private:
  /// The sign and payload of a NaN may differ between devices.
  static Expression without_nan(const Expression& x) {
    if (!accepts(Op::IsNan, x.type())) return x;
    return {Op::Select, {{Op::IsNan, {x}}, x.number(1), x}};
  }

  Expression next_array() {
    const std::size_t turn = arrays_read_++;
    if (turn == 0 || !form_.one_in(4)) return arrays_[turn % arrays_.size()];
    const Shape shape = broadcastable_to(form_, arrays_.front().shape());
    return script_.data(arrays_.front().type, shape);
  }

  static bool can_give(Op op, ScalarType result) {
    if (op == Op::MakeComplex) return is_complex(result);
    if (info(op).gives == Gives::Part) return is_float(result);
    return info(op).gives == Gives::Bool ? result == ScalarType::Bool : accepts(op, result);
  }

  Op pick_op(ScalarType result) {
    std::vector<Op> fitting;
    for (std::size_t row = 0; row < detail::op_table.size(); ++row) {
      const Op op = static_cast<Op>(row);
      const bool is_costly = accepts(Op::Sqrt, result) && cost_of(op, result) > info(Op::Sqrt).cost;
      if (info(op).arity > 0 && can_give(op, result) && (!is_costly || script_.has_costly_math()))
        fitting.push_back(op);
    }
    return form_.pick(fitting);
  }

  ScalarType operand_type(Op op, ScalarType result) {
    if (info(op).gives == Gives::Same) return result;
    if (info(op).gives == Gives::Part) return complex_of(result);
    if (op == Op::MakeComplex) return part_type(result);
    const auto fits = [&](ScalarType type) {
      return accepts(op, type) && (op != Op::BitCast || size_of(type) == size_of(result));
    };
    ScalarType type = op == Op::Cast ? form_.any_type() : arrays_.front().type;
    while (!fits(type)) type = form_.any_type();
    return type;
  }

  Script& script_;
  Random& form_;
  std::span<const Value> arrays_;
  std::size_t arrays_read_ = 0;
};

/// Empty for an operation that C++ writes as a call.
std::string_view symbol_of(Op op) {
  constexpr std::pair<Op, std::string_view> symbols[] = {
      {Op::Add, "+"},     {Op::Sub, "-"},          {Op::Mul, "*"},        {Op::Div, "/"},
      {Op::Mod, "%"},     {Op::Neg, "-"},          {Op::And, "&"},        {Op::Or, "|"},
      {Op::Xor, "^"},     {Op::Not, "~"},          {Op::ShiftLeft, "<<"}, {Op::ShiftRight, ">>"},
      {Op::Equal, "=="},  {Op::NotEqual, "!="},    {Op::Less, "<"},       {Op::LessEqual, "<="},
      {Op::Greater, ">"}, {Op::GreaterEqual, ">="}};
  for (const auto& [row, symbol] : symbols)
    if (row == op) return symbol;
  return {};
}

std::string spelled(Op op, const std::vector<std::string>& operands) {
  const std::string_view symbol = symbol_of(op);
  const std::string_view name = op == Op::MakeComplex ? "make_complex"
                                : op == Op::Magnitude ? "abs"
                                                      : info(op).name;
  if (symbol.empty()) return fmt::format("{}({})", name, fmt::join(operands, ", "));
  if (operands.size() == 1) return fmt::format("({}{})", symbol, operands[0]);
  return fmt::format("({} {} {})", operands[0], symbol, operands[1]);
}

}  // namespace

Expression::Expression(const Value& array) : tape_{{Op::Array, array.type}}, arrays_{array}, text_("@") {}

Expression::Expression(ScalarType type, Bits scalar)
    : tape_{{Op::Scalar, type}}, scalars_{scalar}, text_(literal(type, scalar)) {}

Expression::Expression(Op op, const std::vector<Expression>& operands) {
  std::vector<std::string> texts;
  for (const Expression& operand : operands) {
    texts.push_back(operand.text_);
    tape_.insert(tape_.end(), operand.tape_.begin(), operand.tape_.end());
    arrays_.insert(arrays_.end(), operand.arrays_.begin(), operand.arrays_.end());
    scalars_.insert(scalars_.end(), operand.scalars_.begin(), operand.scalars_.end());
  }
  text_ = spelled(op, texts);
  const ScalarType type = operands.back().type();
  tape_.push_back({op, op == Op::MakeComplex ? complex_of(type) : result_type(op, type)});
}

Expression Expression::as(ScalarType type, Op op) const {
  Expression converted = *this;
  if (type == this->type()) return converted;
  if (is_complex(this->type()) && !is_complex(type) && type != ScalarType::Bool)
    return Expression(Op::Sub, {{Op::Real, {*this}}, {Op::Imag, {*this}}}).as(type);
  converted.tape_.push_back({op, type});
  converted.text_ = fmt::format("{}<{}>({})", info(op).name, cpp_name(type), text_);
  return converted;
}

Expression Expression::number(std::int64_t value) const { return {type(), bits_of(type(), value)}; }

Value Expression::record(Script& script) const {
  if (tape_.size() == 1) return arrays_.front();
  detail::Frame frame;
  std::vector<detail::Handle> handles(arrays_.size());
  detail::LeafWriter writer{"expression", frame, handles.data(), nullptr};
  for (const Value& array : arrays_) writer.add_array(array.handle, array.type);
  detail::Handle node = detail::untyped::record(detail::untyped::intern(tape_), frame, handles, scalars_);

  const bool is_traced = script.listing().is_in_function();
  std::string text = text_;
  for (const Value& array : arrays_)
    text.replace(text.find('@'), 1, is_traced ? array.as_val() : array.as_array());
  if (text.starts_with('(')) text = text.substr(1, text.size() - 2);
  return is_traced ? script.define_val(std::move(node), type(), text)
                   : script.define(std::move(node), type(), text);
}

Expression random_expression(Script& script, ScalarType type, std::span<const Value> arrays) {
  return Grower(script, arrays).grow(type, script.depth());
}

Op random_combiner(Random& random, ScalarType type) {
  if (type == ScalarType::Bool) return Op::Xor;
  return random.pick({Op::Add, Op::Sub, is_integer(type) ? Op::Xor : Op::Mul});
}

Shape broadcastable_to(Random& random, const Shape& shape) {
  if (random.one_in(2)) return shape;
  Shape result;
  for (auto axis = static_cast<int>(random.one_in(3) ? random.between(0, shape.rank()) : 0);
       axis < shape.rank(); ++axis)
    result.push_back(random.one_in(2) ? Extent(1) : shape[axis]);
  return result;
}

}  // namespace skel::test

#include "compiler/math/evaluator.hpp"

#include <vector>

namespace skel::math {
namespace {

using detail::Op;

ScalarType result_type(Op op, ScalarType type) {
  return info(op).gives == detail::Gives::Bool ? ScalarType::Bool : type;
}

std::vector<ScalarType> operand_types(Op op, ScalarType type) {
  std::vector<ScalarType> types(info(op).arity, type);
  if (op == Op::Select) types.front() = ScalarType::Bool;
  return types;
}

ir::Function function_of(Op op, ScalarType result, std::span<const ScalarType> types, Options options) {
  ir::Builder builder;
  std::vector<ir::Value> operands;
  for (const ScalarType type : types)
    operands.push_back(builder.emit(ir::Opcode::Parameter, type, {}, operands.size()));
  const ir::MemoryId output = builder.declare({.space = ir::Space::Output, .type = result});
  builder.store(output, builder.constant(ScalarType::I32, 0), expand(op, result, operands, options));
  ir::Function function = builder.finish();
  function.value_count = static_cast<int>(types.size());
  return function;
}

}  // namespace

Evaluator::Evaluator(Op op, ScalarType type, Options options)
    : Evaluator(op, result_type(op, type), operand_types(op, type), options) {}

Evaluator::Evaluator(Op op, ScalarType result, std::span<const ScalarType> operands, Options options)
    : interpreter_(function_of(op, result, operands, options)) {}

}  // namespace skel::math

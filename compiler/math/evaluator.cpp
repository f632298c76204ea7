#include "compiler/math/evaluator.hpp"

#include <vector>

namespace skel::math {
namespace {

using detail::Op;

std::vector<ScalarType> operand_types(Op op, ScalarType type) {
  std::vector<ScalarType> types(info(op).arity, type);
  if (op == Op::Select) types.front() = ScalarType::Bool;
  return types;
}

ir::Function function_of(Op op, ScalarType result, std::span<const ScalarType> types, Options options) {
  ir::Builder builder;
  std::vector<ir::Value> operands;
  int count = 0;
  const auto parameter = [&](ScalarType type) {
    return builder.emit(ir::Opcode::Parameter, type, {}, count++);
  };
  for (const ScalarType type : types) {
    const ir::Value first = parameter(part_type(type));
    operands.push_back(is_complex(type) ? make_complex(first, parameter(first.type())) : first);
  }
  ir::Value value = expand(op, result, operands, options);
  if (is_complex(result)) value = select(parameter(ScalarType::Bool), imag_part(value), real_part(value));
  const ir::MemoryId output = builder.declare({.space = ir::Space::Output, .type = value.type()});
  builder.store(output, builder.constant(ScalarType::I32, 0), value);
  ir::Function function = builder.finish();
  function.value_count = count;
  return function;
}

}  // namespace

Evaluator::Evaluator(Op op, ScalarType type, Options options)
    : Evaluator(op, result_type(op, type), operand_types(op, type), options) {}

Evaluator::Evaluator(Op op, ScalarType result, std::span<const ScalarType> operands, Options options)
    : interpreter_(function_of(op, result, operands, options)) {}

}  // namespace skel::math

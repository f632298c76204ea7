#include "test/random/run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <skel/read.hpp>

#include "compiler/jit/evaluate.hpp"
#include "runtime/api/device_access.hpp"
#include "runtime/device/registry.hpp"
#include "runtime/plan/call.hpp"
#include "test/random/operations.hpp"
#include "test/support/general_plan.hpp"

namespace skel::test {
namespace {

Bytes read(const detail::Handle& array, const Value& like) {
  Bytes bytes(like.size() * size_of(like.type));
  detail::untyped::copy_to(detail::Argument(array), bytes);
  return bytes;
}

Value record(Script& script, const Step& step, const std::vector<Value>& values) {
  script.begin(step);
  Operands operands;
  if (step.operation->role != Role::Source) {
    for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = values[step.operands[i]];
    if (step.shortcut == Shortcut::FirstOperand) return operands[0];
  }
  Value value = step.operation->record(script, operands);
  if (step.shortcut == Shortcut::FreshData) return script.data(value.type, value.shape());
  value.may_throw_needlessly = std::ranges::any_of(operands, &Value::may_be_spoiled);
  value.may_be_spoiled = value.may_throw_needlessly || script.step_has_bad_index();
  return value;
}

void evaluate(Script& script, std::span<const Value> values) {
  std::vector<detail::Handle> handles;
  std::vector<std::string> names;
  for (const Value& value : values) {
    handles.push_back(value.handle);
    names.push_back(value.name);
  }
  script.note(fmt::format("eval({})", fmt::join(names, ", ")));
  detail::untyped::eval(handles);
}

/// Gives the values to compare: the outputs, then those that are held.
std::vector<Value> record_steps(const Program& program, Script& script, bool may_evaluate) {
  std::vector<std::size_t> last_reader(program.steps.size());
  for (std::size_t index = 0; index < program.steps.size(); ++index)
    for (const int operand : program.steps[index].operands) last_reader[operand] = index;

  std::vector<Value> values;
  std::vector<Value> compared;
  std::vector<Value> held;
  for (const Step& step : program.steps) {
    const std::size_t index = values.size();
    values.push_back(record(script, step, values));
    if (current_device().name() != "reference") values.back().magnitude = {};
    const Value value = values.back();
    for (std::size_t earlier = 0; earlier <= index; ++earlier)
      if (last_reader[earlier] <= index) values[earlier] = {};
    if (step.fate == Fate::Evaluated && may_evaluate) evaluate(script, {&value, 1});
    if (step.fate == Fate::Output) compared.push_back(value);
    if (step.fate == Fate::Held) held.push_back(value);
  }
  if (program.evaluates_outputs_together && may_evaluate) evaluate(script, compared);
  compared.insert(compared.end(), held.begin(), held.end());
  return compared;
}

runtime::Plan compile_ahead(const Program& program, const Sizes& sizes,
                            std::span<const jit::TracedInput> inputs) {
  const auto function = [&](std::span<const Handle> stand_ins) {
    Script script(program, sizes);
    script.replace_inputs([&stand_ins](const Handle& /*data*/) {
      return std::exchange(stand_ins, stand_ins.subspan(1)).front();
    });
    std::vector<Handle> outputs;
    for (const Value& value : record_steps(program, script, false)) outputs.push_back(value.handle);
    return outputs;
  };
  return compile_general_plan(function, inputs);
}

}  // namespace

std::vector<Result> run(const Program& program, Script& script) {
  std::vector<Result> results;
  for (const Value& value : record_steps(program, script, true)) {
    script.note(fmt::format("to_vector({})", value.name));
    Result& result = results.emplace_back(Result{value.name, value.type});
    result.may_throw_needlessly = value.may_throw_needlessly;
    try {
      result.elements = read(value.handle, value);
      if (value.magnitude) result.magnitudes = read(value.magnitude, value);
    } catch (const IndexError&) {
      if (!value.may_be_spoiled) throw;
      result.is_spoiled = true;
    }
  }
  return results;
}

std::vector<Result> run_general_plan(const Program& program, const Sizes& sizes) {
  // A first recording finds the inputs.
  std::vector<jit::TracedInput> examples;
  std::vector<runtime::DeviceArray> inputs;
  Script script(program, sizes);
  script.replace_inputs([&](const Handle& data) {
    examples.push_back({data->type, data->shape});
    inputs.push_back({data->type, {data->shape.begin(), data->shape.end()}, data->buffer});
    return data;
  });
  record_steps(program, script, false);

  runtime::Device& device = api::runtime_device();
  std::vector<Result> results;
  for (const runtime::DeviceArray& output : call({compile_ahead(program, sizes, examples), device}, inputs)) {
    results.push_back({.type = output.type, .elements = Bytes(output.buffer.size())});
    device.read(output.buffer, results.back().elements);
  }
  return results;
}

}  // namespace skel::test

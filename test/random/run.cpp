#include "test/random/run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <skel/distribution.hpp>
#include <skel/read.hpp>

#include "test/random/operations.hpp"

namespace skel::test {
namespace {

using detail::Handle;

Value record(Script& script, const Step& step, const std::vector<Value>& values) {
  script.begin(step);
  Operands operands;
  if (step.operation->role != Role::Source) {
    for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = values[step.operands[i]];
    if (step.shortcut == Shortcut::FirstOperand) return operands[0];
  }
  const auto apply = [&] { return step.operation->record(script, operands); };
  Value value = step.is_reproducible ? script.in_mode(Math::reproducible, apply) : apply();
  if (step.shortcut == Shortcut::FreshData) return script.data(value.type, value.shape());
  value.may_throw_needlessly = std::ranges::any_of(operands, &Value::may_be_spoiled);
  value.may_be_spoiled = value.may_throw_needlessly || script.step_has_bad_index();
  return value;
}

/// Stores `x` on a group in some way that skel might not have chosen.
void redistribute(Script& script, Value& x) {
  Distribution distribution = Distribution::copy();
  std::string text = "copy()";
  if (x.rank() > 0 && !script.form().one_in(3)) {
    std::vector<double> shares(script.form().one_in(3) ? 0 : script.members(), 1);
    for (std::size_t turn = 1; turn < shares.size(); ++turn)
      shares[script.numbers().below(script.members())] = script.numbers().pick({0, 0, 2, 7, 100});
    const auto axis = static_cast<int>(script.form().below(x.rank()));
    const int halo = script.form().pick({0, 0, 1, 2, 9});
    distribution = Distribution::block(shares, axis).with_halo(halo);
    text = fmt::format("block({{{}}}, {}).with_halo({})", fmt::join(shares, ", "), axis, halo);
  } else if (script.form().one_in(2)) {
    distribution = Distribution::single(script.numbers().below(script.members()));
    text = fmt::format("single({})", distribution.member);
  }
  x.handle = detail::untyped::distribute(x, distribution);
  x.name =
      script.define(x.handle, x.type, fmt::format("distribute({}, Distribution::{})", x.name, text)).name;
}

void evaluate(Script& script, std::span<const Value> values) {
  std::vector<Handle> handles;
  std::vector<std::string> names;
  for (const Value& value : values) {
    handles.push_back(value.handle);
    names.push_back(value.name);
  }
  script.listing().note(fmt::format("eval({})", fmt::join(names, ", ")));
  detail::untyped::eval(handles);
}

/// Gives the values to compare: the outputs, then those that are held.
std::vector<Value> record_steps(const Program& program, Script& script) {
  std::vector<std::size_t> last_reader(program.steps.size());
  for (std::size_t index = 0; index < program.steps.size(); ++index)
    for (const int operand : program.steps[index].operands) last_reader[operand] = index;

  std::vector<Value> values;
  std::vector<Value> compared;
  std::vector<Value> held;
  const auto list_releases = [&](const Value& newest) {
    std::vector<std::string> names{newest.name};
    for (const auto* kept : {&values, &compared, &held})
      for (const Value& value : *kept) names.push_back(value.name);
    script.listing().keep_only(names);
  };
  for (const Step& step : program.steps) {
    const std::size_t index = values.size();
    values.push_back(record(script, step, values));
    if (step.is_distributed && script.members() > 1) redistribute(script, values.back());
    if (current_device().kind() != DeviceKind::reference) values.back().magnitude = {};
    const Value value = values.back();
    for (std::size_t earlier = 0; earlier <= index; ++earlier)
      if (last_reader[earlier] <= index) values[earlier] = {};
    list_releases(value);
    if (step.fate == Fate::Evaluated && script.may_evaluate()) evaluate(script, {&value, 1});
    if (step.fate == Fate::Output) compared.push_back(value);
    if (step.fate == Fate::Held) held.push_back(value);
  }
  if (program.evaluates_outputs_together && script.may_evaluate()) evaluate(script, compared);
  compared.insert(compared.end(), held.begin(), held.end());
  return compared;
}

std::vector<double> magnitudes_of(const Value& x) {
  if (x.type == ScalarType::F64) return to_vector(detail::wrap<double>(x.magnitude));
  return to_vector(cast<double>(detail::wrap<float>(x.magnitude)));
}

void list_read(Script& script, const Result& result) {
  std::string expectation = fmt::format(".digest = {:#x}", digest_of(result));
  if (result.may_throw_needlessly) expectation += ", .may_throw = true";
  double largest = 0;
  for (const double magnitude : result.magnitudes)
    if (std::isfinite(magnitude)) largest = std::max(largest, magnitude);
  if (largest > 0) expectation += fmt::format(", .magnitude = {:.3e}", largest);
  script.listing().note(fmt::format("replay.read(\"{0}\", {0}, {{{1}}})", result.name, expectation));
}

}  // namespace

std::vector<Result> run(const Program& program, Script& script) {
  std::vector<Result> results;
  for (const Value& value : record_steps(program, script)) {
    Result& result = results.emplace_back(read_result(value.handle, value.name));
    result.may_throw_needlessly = value.may_throw_needlessly;
    if (value.magnitude && !result.is_spoiled) result.magnitudes = magnitudes_of(value);
    list_read(script, result);
    if (result.is_spoiled && !value.may_be_spoiled)
      throw IndexError(fmt::format("{} is spoiled, though no index was bad", value.name));
  }
  return results;
}

std::string check_general_plans(const std::vector<Result>& expected, const Program& program,
                                const Sizes& sizes) {
  // The plan reads the memory that these lend.
  std::deque<Script> scripts;
  return check_general_plans(expected, [&](InputFilter filter) {
    Script& script = scripts.emplace_back(program, sizes);
    script.inputs().pass_through(std::move(filter));
    std::vector<Handle> outputs;
    for (const Value& value : record_steps(program, script)) outputs.push_back(value.handle);
    return outputs;
  });
}

}  // namespace skel::test

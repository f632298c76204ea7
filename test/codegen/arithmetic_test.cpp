// Every arithmetic opcode, at every type, against the IR's interpreter.

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "compiler/ir/interpret.hpp"
#include "test/codegen/harness.hpp"

namespace skel::test {
namespace {

using ir::Opcode;
using ir::Value;
using enum ScalarType;

struct Case {
  std::string name;
  std::function<Value(Value, Value, Value)> compute;
};
using Cases = std::vector<Case>;

int width_of(Value a) { return 8 * size_of(a.type()); }
Bits sign_bit(ScalarType type) { return Bits{1} << (8 * size_of(type) - 1); }

void add(Cases& cases, Value (*emit)(Opcode, Value), std::initializer_list<Opcode> opcodes) {
  for (const Opcode opcode : opcodes)
    cases.push_back({std::string(name_of(opcode)), [=](Value a, Value, Value) { return emit(opcode, a); }});
}

void add(Cases& cases, Value (*emit)(Opcode, Value, Value), std::initializer_list<Opcode> opcodes) {
  for (const Opcode opcode : opcodes)
    cases.push_back(
        {std::string(name_of(opcode)), [=](Value a, Value b, Value) { return emit(opcode, a, b); }});
}

/// Converts every value, and drops those whose result is unspecified.
Value guarded_convert(ScalarType to, Value a) {
  const Value converted = convert(to, a);
  if (!is_float(a.type()) || !is_integer(to)) return converted;
  const double end = std::ldexp(1.0, 8 * size_of(to) - (is_signed(to) ? 1 : 0));
  return select((a > (is_signed(to) ? -end : -1.0)) & (a < end), converted, converted.like(0));
}

Value guarded_divide(Opcode opcode, Value a, Value b) {
  const Value overflows = equal(a, a.builder().bits(a.type(), sign_bit(a.type()))) & equal(~b, 0);
  return binary(opcode, a, select(equal(b, 0) | overflows, b.like(1), b));
}

Value guarded_shift(Opcode opcode, Value a, Value b) {
  return select((b >= 0) & (b < width_of(a)), binary(opcode, a, b), a);
}

Cases opcodes_of(ScalarType type) {
  using enum Opcode;
  Cases cases{{"Select", [](Value a, Value b, Value c) { return select(not_equal(c, 0), a, b); }}};
  add(cases, ir::compare, {Equal, NotEqual, Less, LessEqual});
  add(cases, ir::binary, {Min, Max});
  for (const ScalarType to : all_types()) {
    cases.push_back({fmt::format("Convert to {}", name_of(to)),
                     [=](Value a, Value, Value) { return guarded_convert(to, a); }});
    if (size_of(to) == size_of(type) && to != Bool && type != Bool)
      cases.push_back({fmt::format("BitCast to {}", name_of(to)),
                       [=](Value a, Value, Value) { return bit_cast(to, a); }});
  }
  if (type != Bool) {
    add(cases, ir::binary, {Add, Sub, Mul});
    add(cases, ir::unary, {Neg, Abs});
  }
  if (!is_float(type)) {
    add(cases, ir::binary, {And, Or, Xor});
    add(cases, ir::unary, {Not});
  }
  if (is_integer(type)) {
    add(cases, guarded_divide, {Div, Rem});
    // Just short of a whole quotient, where dividing in floats would go wrong first.
    cases.push_back({"Div below a multiple", [](Value a, Value b, Value) {
                       return guarded_divide(Div, a - guarded_divide(Rem, a, b) - 1, b);
                     }});
    add(cases, guarded_shift, {ShiftLeft, ShiftRight});
    add(cases, ir::unary, {Popcount, LeadingZeros});
  }
  if (type == U32 || type == U64) add(cases, ir::binary, {MulHigh});
  if (is_float(type)) {
    add(cases, ir::binary, {Div, CopySign});
    add(cases, ir::unary, {Sqrt, Floor, Ceil, Trunc, RoundEven});
    cases.push_back({"Fma", ir::fma});
    cases.push_back({"no contraction", [](Value a, Value b, Value c) { return a * b + c; }});
    cases.push_back({"no reassociation", [](Value a, Value b, Value) { return (a + b) - a; }});
    cases.push_back({"no reciprocal", [](Value a, Value, Value) { return a / 3; }});
    for (const double bound : {0.0, -0.0, 1.5, std::nan("")}) {
      cases.push_back(
          {fmt::format("Min with {}", bound), [=](Value a, Value, Value) { return min(a, bound); }});
      cases.push_back(
          {fmt::format("Max with {}", bound), [=](Value a, Value, Value) { return max(bound, a); }});
    }
  }
  return cases;
}

Value reverse_fields(Value a, int field) {
  Value result = a.like(0);
  for (int from = 0; from < width_of(a); from += field)
    result = result | (((a >> from) & ((1 << field) - 1)) << (width_of(a) - field - from));
  return result;
}

Value clamped(Opcode opcode, Value a, Value b) {
  const ScalarType narrow = detail::scalar_type(TypeClass::Signed, size_of(a.type()));
  const Value exact = binary(opcode, convert(I64, bit_cast(narrow, a)), convert(I64, bit_cast(narrow, b)));
  const auto end = static_cast<std::int64_t>(sign_bit(narrow));
  return convert(narrow, max(min(exact, end - 1), -end));
}

/// What LLVM rewrites into intrinsics that no opcode names.
Cases idioms_of(ScalarType type) {
  if (is_float(type)) {
    const ScalarType word = type == F32 ? U32 : U64;
    const double least = type == F32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
    const auto magnitude = [](Value a) { return unary(Opcode::Abs, a); };
    return {{"class", [=](Value a, Value, Value) { return (magnitude(a) < least) | equal(a, INFINITY); }},
            {"normal",
             [=](Value a, Value, Value) { return (magnitude(a) >= least) & (magnitude(a) < INFINITY); }},
            {"minus zero", [=](Value a, Value, Value) { return equal(bit_cast(word, a), sign_bit(word)); }},
            {"unordered", [](Value a, Value b, Value) { return not_equal(a, a) | not_equal(b, b); }},
            {"ordered", [](Value a, Value b, Value) { return equal(a, a) & equal(b, b); }},
            {"less or greater", [](Value a, Value b, Value) { return (a < b) | (a > b); }},
            {"neither", [](Value a, Value b, Value) { return ~((a < b) | (a > b)); }},
            {"not less", [](Value a, Value b, Value) { return ~(a < b); }},
            {"not at most", [](Value a, Value b, Value) { return ~(a <= b); }},
            {"literal",
             [](Value a, Value, Value) { return a * -0.1 + std::numeric_limits<float>::denorm_min(); }}};
  }
  const int last = 8 * size_of(type) - 1;
  Cases cases{
      {"rotate left", [=](Value a, Value b, Value) { return (a << (b & last)) | (a >> (-b & last)); }},
      {"rotate right", [=](Value a, Value b, Value) { return (a >> (b & last)) | (a << (-b & last)); }},
      {"funnel", [=](Value a, Value b, Value) { return (a << 3) | (b >> (last - 2)); }},
      {"byte swap", [](Value a, Value, Value) { return reverse_fields(a, 8); }},
      {"bit reversal", [](Value a, Value, Value) { return reverse_fields(a, 1); }},
      {"trailing zeros", [](Value a, Value, Value) { return unary(Opcode::Popcount, ~a & (a - 1)); }},
      {"saturating sum", [](Value a, Value b, Value) { return select(a + b < a, ~a.like(0), a + b); }},
      {"saturating difference", [](Value a, Value b, Value) { return select(a > b, a - b, a.like(0)); }},
      {"product overflows", [](Value a, Value b, Value) { return not_equal((a | 1) * b / (a | 1), b); }},
      {"unspecified shift", [](Value a, Value, Value) { return ((a << 100) & 1) < 2; }}};
  if (type != U64) add(cases, clamped, {Opcode::Add, Opcode::Sub});
  return cases;
}

Elements edge_values(ScalarType type) {
  if (type == Bool) return {0, 1};
  Elements values = samples(type, 6);
  with_type(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    for (const int small : {0, 1, -1, 2, 7, -9, 31, 64, 100})
      values.push_back(to_bits(static_cast<T>(small)));
    for (const T limit : {Limits::min(), Limits::max(), Limits::lowest()}) values.push_back(to_bits(limit));
    if constexpr (std::floating_point<T>) {
      for (const double x : {0.1, -0.5, 2.5, 3.5, -1 / 3.0, 200.7, 40000.5, 3e9, -3e9, 1e19})
        values.push_back(to_bits(static_cast<T>(x)));
      for (const T x : {Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(), Limits::denorm_min()})
        values.push_back(to_bits(x));
    }
  });
  values.push_back(sign_bit(type));
  return values;
}

bool is_nan(ScalarType type, Bits bits) {
  return is_float(type) &&
         (type == F32 ? std::isnan(from_bits<float>(bits)) : std::isnan(from_bits<double>(bits)));
}

void compare_with_interpreter(const Case& test, ScalarType type, const std::vector<Elements>& inputs,
                              const Elements& results) {
  Kernel one_lane(1);
  const std::array x{one_lane.parameter(type), one_lane.parameter(type), one_lane.parameter(type)};
  const Value value = test.compute(x[0], x[1], x[2]);
  const ScalarType result_type = value.type();
  one_lane.store(one_lane.declare({.space = ir::Space::Output, .type = result_type, .length = 1}),
                 one_lane.i32(0), value);
  ir::Interpreter interpreter(one_lane.finish());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::array operands{inputs[0][i], inputs[1][i], inputs[2][i]};
    const Bits expected = interpreter.run(operands);
    if (results[i] == expected || (is_nan(result_type, expected) && is_nan(result_type, results[i])))
      continue;
    FAIL() << fmt::format("{} of {} {:#x}, {:#x}, {:#x} is {:#x}, not {:#x}", test.name, name_of(type),
                          operands[0], operands[1], operands[2], results[i], expected);
  }
}

class Arithmetic : public KernelTest {
 protected:
  /// One kernel computes every case, on every pair of edge values.
  static void check(ScalarType type, const Cases& cases) {
    const Elements edges = edge_values(type);
    const int groups = static_cast<int>(edges.size() * edges.size()) / lanes() + 1;
    std::vector<Elements> buffers(3 + cases.size(), Elements(groups * lanes()));
    for (std::size_t i = 0, n = edges.size(); i < buffers[0].size(); ++i) {
      buffers[0][i] = edges[i % n];
      buffers[1][i] = edges[i / n % n];
      buffers[2][i] = edges[(i / n + i / (n * n) + 3 * i) % n];
    }
    Kernel kernel(lanes());
    const auto operand = [&] { return kernel.load(kernel.input(type), kernel.position()); };
    const std::array x{operand(), operand(), operand()};
    for (const Case& test : cases) {
      const Value result = test.compute(x[0], x[1], x[2]);
      kernel.store(kernel.output(result.type()), kernel.position(), result);
    }
    if (!run(kernel.finish(), groups, buffers)) return;
    for (std::size_t i = 0; i < cases.size(); ++i)
      compare_with_interpreter(cases[i], type, buffers, buffers[3 + i]);
  }
};

TEST_P(Arithmetic, OpcodesMatchTheInterpreter) {
  for (const ScalarType type : all_types()) check(type, opcodes_of(type));
}

TEST_P(Arithmetic, IdiomsMatchTheInterpreter) {
  for (const ScalarType type : {U8, U16, U32, U64, F32, F64}) check(type, idioms_of(type));
}

TEST_P(Arithmetic, ContractionRoundsOnce) {
  if (GetParam().target.architecture == "x86-64") GTEST_SKIP() << "the baseline has no fused multiply-add";
  Kernel kernel(lanes());
  kernel.allow_contraction(true);
  const std::array x{kernel.parameter(F32), kernel.parameter(F32), kernel.parameter(F32),
                     kernel.parameter(F32)};
  const Value one = x[3];
  kernel.store(kernel.output(F32), kernel.position(), x[0] * x[0] - one);
  kernel.store(kernel.output(F32), kernel.position(), one - x[1] * x[1]);
  kernel.store(kernel.output(F32), kernel.position(), x[0] * x[2] + one);
  const float a = 1 + 0x1p-12F;
  std::vector<Elements> buffers(3, Elements(lanes()));
  if (!run(kernel.finish(), 1, buffers, {to_bits(a), to_bits(a), to_bits(-a), to_bits(1.0F)})) return;
  const float exact = 0x1p-11F + 0x1p-24F;
  EXPECT_EQ(from_bits<float>(buffers[0][0]), exact);
  EXPECT_EQ(from_bits<float>(buffers[1][0]), -exact);
  EXPECT_EQ(from_bits<float>(buffers[2][0]), -exact);
}

TEST_P(Arithmetic, ApproximationsAreClose) {
  if (!is_gpu()) GTEST_SKIP() << "the CPU has no special-function unit";
  const std::vector<std::pair<Opcode, double (*)(double)>> functions{
      {Opcode::ApproxReciprocal, [](double x) { return 1 / x; }},
      {Opcode::ApproxSqrt, std::sqrt},
      {Opcode::ApproxRsqrt, [](double x) { return 1 / std::sqrt(x); }},
      {Opcode::ApproxExp2, std::exp2},
      {Opcode::ApproxLog2, std::log2},
      {Opcode::ApproxSin, std::sin},
      {Opcode::ApproxCos, std::cos}};
  Kernel kernel(lanes());
  const Value x = convert(F32, kernel.lane() + 1) / 32;
  for (const auto& [opcode, exact] : functions)
    kernel.store(kernel.output(F32), kernel.lane(), unary(opcode, x));
  std::vector<Elements> buffers(functions.size(), Elements(lanes()));
  if (!run(kernel.finish(), 1, buffers)) return;
  for (std::size_t f = 0; f < functions.size(); ++f)
    for (int i = 0; i < lanes(); ++i)
      ASSERT_NEAR(from_bits<float>(buffers[f][i]), functions[f].second((i + 1) / 32.0), 1e-4)
          << name_of(functions[f].first);
}

INSTANTIATE_TEST_SUITE_P(On, Arithmetic, testing::ValuesIn(destinations()), name_of_destination);

}  // namespace
}  // namespace skel::test

// Random programs have only the built-in types. These take the others through every operation and schedule,
// beside the reference device.

#include <complex>
#include <functional>
#include <limits>
#include <random>
#include <skel/runtime.hpp>
#include <vector>

#include "compiler/api/elements.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

using api::Elements;

/// Of all sizes, with many zeros, infinities and NaNs.
template <Element T>
Array<T> assorted(unsigned seed) {
  using Part = detail::PartOf<T>;
  using Limits = std::numeric_limits<Part>;
  const std::vector<Part> special{0,
                                  1,
                                  2,
                                  0.5,
                                  Limits::max(),
                                  Limits::min(),
                                  Limits::denorm_min(),
                                  Limits::infinity(),
                                  Limits::quiet_NaN()};
  std::mt19937_64 generator(seed);
  const auto part = [&] {
    const std::uint64_t kind = generator() % 3;
    const Part size = kind == 0   ? special[generator() % special.size()]
                      : kind == 1 ? Part(static_cast<double>(generator() % 4096) / 512)
                                  : from_bits<Part>(generator());
    return generator() % 2 == 0 ? size : Part(-size);
  };
  std::vector<T> values(2003);
  for (T& value : values) {
    value = part();
    if constexpr (detail::Complex<T>) value.imag(part());
  }
  return array(values);
}

template <Element T>
testing::AssertionResult agree_as(const Elements& found, const Elements& expected) {
  return holds(detail::wrap<T>(found.handle()), expected.shape(),
               to_vector(detail::wrap<T>(expected.handle())));
}

template <Element T>
testing::AssertionResult agree(const Elements& found, const Elements& expected) {
  if (found.type() == ScalarType::Bool) return agree_as<bool>(found, expected);
  if (found.type() == scalar_type_of<T>) return agree_as<T>(found, expected);
  return agree_as<detail::PartOf<T>>(found, expected);
}

template <Element T>
void expect_every_operation_to_agree() {
  std::vector<Op> operations;
  for (std::size_t row = 0; row < detail::op_table.size(); ++row)
    if (const auto op = static_cast<Op>(row);
        accepts(op, scalar_type_of<T>) && info(op).gives != detail::Gives::Chosen && op != Op::Select)
      operations.push_back(op);
  const auto results = [&] {
    const Elements a = detail::Access::handle(assorted<T>(1));
    const Elements b = detail::Access::handle(assorted<T>(2));
    const Elements c = detail::Access::handle(assorted<T>(3));
    std::vector<Handle> nodes;
    for (const Op op : operations) {
      const int arity = info(op).arity;
      // The sign of a NaN may differ between devices.
      const Elements second = op == Op::CopySign ? select(equal(b, b), b, b.like(1)) : b;
      nodes.push_back((arity == 1   ? Elements::apply(op, a)
                       : arity == 2 ? Elements::apply(op, a, second)
                                    : Elements::apply(op, a.type(), {a, b, c}))
                          .handle());
    }
    detail::untyped::eval(nodes);
    return nodes;
  };
  const std::vector<Handle> found = results();
  const DeviceScope scope{"reference"};
  const std::vector<Handle> expected = results();
  for (std::size_t k = 0; k < operations.size(); ++k)
    EXPECT_TRUE(agree<T>(found[k], expected[k]))
        << info(operations[k]).name << " of " << name_of(scalar_type_of<T>);
}

SKEL_TEST(ElementTypes, EveryOperationHasTheReferencesBits) {
  SKEL_SKIP_ON_REFERENCE();
  expect_every_operation_to_agree<half>();
  expect_every_operation_to_agree<bfloat16>();
  expect_every_operation_to_agree<std::complex<float>>();
  expect_every_operation_to_agree<std::complex<double>>();
}

/// The values are small and whole, so that the order of a sum does not matter.
template <Element T>
void expect_every_schedule_to_agree() {
  const auto add = [](auto a, auto b) { return a + b; };
  const std::vector<std::function<Array<T>(const Array<T>&)>> programs{
      [](const auto& x) { return x - sum(x * x, 1, keepdims); },
      [](const auto& x) { return sum(x, 0); },
      [](const auto& x) { return cumsum(x, 0); },
      [&](const auto& x) { return scan(add, 0, x(all, range(0, 100))); },
      [&](const auto& x) { return scan(add, 0, x(range(0, 100)), 0); },
      [&](const auto& x) { return reduce(add, 0, x(range(0, 100)), 0); },
      [&](const auto& x) {
        return all_pairs(add, 0, std::multiplies(), x(all, range(0, 40)), x(range(0, 40)));
      },
      [](const auto& x) { return stack({x, -x, x + 1}, -1); },
      [](const auto& x) { return x(range(1, last, 2), range(-1, last, -3)); },
      [](const auto& x) { return take(x, iota(500) * 7 % 300, 1); }};
  const auto operand = [] {
    const Array whole = counting<int>({300, 332});
    Array x = cast<T>(whole % 7 % 3 - 1);
    if constexpr (detail::Complex<T>) x += cast<T>(whole % 5 - 2) * T(0, 1);
    eval(x);
    return x;
  };
  const Array x = operand();
  const DeviceScope scope{"reference"};
  const Array twin = operand();
  for (std::size_t k = 0; k < programs.size(); ++k) {
    const Array expected = programs[k](twin);
    const DeviceScope own{x.device()};
    EXPECT_TRUE(holds(programs[k](x), expected.shape(), to_vector(expected)))
        << "program " << k << " of " << name_of(scalar_type_of<T>);
  }
}

SKEL_TEST(ElementTypes, EveryScheduleHasTheReferencesBits) {
  SKEL_SKIP_ON_REFERENCE();
  expect_every_schedule_to_agree<half>();
  expect_every_schedule_to_agree<std::complex<float>>();
  expect_every_schedule_to_agree<std::complex<double>>();
}

SKEL_TEST(ElementTypes, KernelsTakeTheirBuffers) {
  SKEL_SKIP_ON_REFERENCE();
  SKEL_SKIP_ON_GROUP();
  const Program program(R"(__kernel void scale(__global float2* z, __global const half* factors) {
    z[get_global_id(0)] *= vload_half(get_global_id(0), factors);
  })");
  const Buffer<std::complex<float>> z = to_buffer(Array<std::complex<float>>{{1, 2}, {3, 4}});
  program.kernel("scale", z, to_buffer(Array<half>{0.5, -2})).launch({2});
  EXPECT_TRUE(holds(to_array(z), {{0.5, 1}, {-6, -8}}));
}

}  // namespace
}  // namespace skel::test

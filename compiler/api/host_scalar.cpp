#include "skel/detail/host_scalar.hpp"

#include "compiler/api/checks.hpp"
#include "compiler/api/elements.hpp"
#include "compiler/graph/record.hpp"
#include "runtime/api/device_access.hpp"
#include "skel/detail/argument.hpp"

namespace skel::detail {
namespace {

/// Extends the sign of a signed integer to 64 bits.
Bits widened(ScalarType type, Bits value) {
  const int unused = 64 - 8 * size_of(type);
  return is_signed(type) ? static_cast<Bits>(static_cast<std::int64_t>(value << unused) >> unused) : value;
}

}  // namespace

Bits round_to_float(ScalarType from, Bits value, ScalarType to) {
  if (is_float(working_type(from))) return format_of(to).from_float(value, format_of(from));
  return format_of(to).from_integer(widened(from, value), is_signed(from));
}

Side side_of(Extent value, ScalarType type) {
  if (is_float(working_type(type)) || type == ScalarType::I64) return Side::Within;
  if (type == ScalarType::U64) return value < 0 ? Side::Below : Side::Within;
  const int value_bits = type == ScalarType::Bool ? 1 : 8 * size_of(type) - (is_signed(type) ? 1 : 0);
  const std::int64_t limit = std::int64_t{1} << value_bits;
  if (value < (is_signed(type) ? -limit : 0)) return Side::Below;
  return value < limit ? Side::Within : Side::Above;
}

void throw_out_of_range(const char* operation, ScalarType from, Bits value, ScalarType to) {
  const std::string number = is_signed(from) ? std::to_string(static_cast<std::int64_t>(widened(from, value)))
                                             : std::to_string(value);
  api::fail<Error>(operation,
                   "the scalar {} is outside the element type, {}; cast the array to a type that holds it",
                   number, api::cpp_name(to));
}

Handle untyped::scalar(ScalarType type, Bits value, Device device) {
  return graph::constant(type, value, {}, api::runtime_device(device));
}

Handle untyped::scalar(const char* operation, ScalarType type, Extent value, Device device) {
  if (side_of(value, type) != Side::Within)
    throw_out_of_range(operation, ScalarType::I64, to_bits(value.hint()), type);
  if (value.is_symbolic()) return api::iota(type, value, {}, api::runtime_device(device)).handle();
  if (!is_built_in(type))
    return scalar(type, round_to_float(ScalarType::I64, to_bits(value.hint()), type), device);
  return scalar(type,
                with_type(type, [&]<class T>(T /*zero*/) { return scalar_bits<T>(operation, value.hint()); }),
                device);
}

Handle untyped::make_complex(const Handle& real, const Handle& imaginary) {
  return api::make_complex(real, imaginary).handle();
}

}  // namespace skel::detail

#include "compiler/reference/conversions.hpp"

#include "compiler/reference/arithmetic.hpp"

namespace skel::reference {
namespace {

template <class Convert>
void convert_each(Column& column, const Convert& converted) {
  for (Element& element : column) element.bits = converted(static_cast<Bits>(element.bits));
}

void cast_complex(Column& column, ScalarType from, ScalarType to) {
  Column imaginary = column;
  for (Element& element : imaginary) element.bits = part_of(element.bits, from, 1);
  for (Element& element : column) element.bits = part_of(element.bits, from, 0);
  for (Column* part : {&column, &imaginary}) cast(*part, part_type(from), part_type(to));
  for (std::size_t i = 0; i < column.size(); ++i)
    column[i].bits = is_complex(to) ? from_parts(column[i].bits, imaginary[i].bits, to)
                                    : column[i].bits | imaginary[i].bits;
}

}  // namespace

void cast(Column& column, ScalarType from, ScalarType to) {
  if (from == to) return;
  if (is_complex(from)) return cast_complex(column, from, to);
  if (is_complex(to)) return cast(column, from, part_type(to));
  if (is_narrow_float(from)) {
    convert_each(column, [&](Bits bits) { return detail::float_format.from_float(bits, format_of(from)); });
    return cast(column, ScalarType::F32, to);
  }
  with_type(from, [&]<class From>(From) {
    const auto cast_to = [&]<class To>(To) {
      convert_each(column, [](Bits bits) { return to_bits(convert<To>(from_bits<From>(bits))); });
    };
    to == ScalarType::F16    ? cast_to(half{})
    : to == ScalarType::BF16 ? cast_to(bfloat16{})
                             : with_type(to, cast_to);
  });
}

}  // namespace skel::reference

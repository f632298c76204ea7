#include "compiler/reference/scatter.hpp"

#include <algorithm>

#include "compiler/reference/arithmetic.hpp"
#include "compiler/reference/stream.hpp"

namespace skel::reference {

Contents scatter(Context& context, const graph::Node& node) {
  bool is_spoiled = false;
  const auto take = [&](Stream& stream) {
    const Element element = stream.next();
    is_spoiled |= element.is_spoiled;
    return element.bits;
  };

  const Values result = Values::allocate(node, node.type);
  const bool places = node.reducer == graph::Reducer::Place;
  if (places) {
    std::ranges::fill(result.buffer.host_bytes(), std::byte{0});
  } else {
    Stream base(context, node.operands[2], 0);
    for (std::int64_t i = 0; i < base.row_count(); ++i) result.store(i, take(base));
  }

  Stream indices(context, node.operands[0], 0);
  Stream values(context, node.operands[1], 0);
  const std::int64_t width = result.layout.strides[0];
  for (std::int64_t left = indices.row_count(); left > 0; --left) {
    const std::uint64_t row = as_index(take(indices), node.operands[0]->type);
    for (std::int64_t column = 0; column < width; ++column) {
      const Word value = take(values);
      if (std::cmp_greater_equal(row, result.layout.extents[0])) continue;
      const std::int64_t position = static_cast<std::int64_t>(row) * width + column;
      result.store(
          position, places ? value : with_type(node.type, [&]<class T>(T) {
            return to_bits(combine(node.reducer, from_bits<T>(result.load(position)), from_bits<T>(value)));
          }));
    }
  }
  return {result, Values::everywhere(node, is_spoiled)};
}

}  // namespace skel::reference

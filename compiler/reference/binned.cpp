#include "compiler/reference/binned.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/graph/bins.hpp"
#include "compiler/reference/siblings.hpp"
#include "compiler/reference/stream.hpp"

namespace skel::reference {
namespace {

namespace bins = graph::bins;

/// Long enough for any type. Limbs wrap, since those of an infinite state may hold anything.
using State = std::array<Bits, bins::Format(ScalarType::F64).words()>;

State state_of(ScalarType type, Bits bits) {
  const bins::Format format(type);
  const double term = type == ScalarType::F32 ? from_bits<float>(bits) : from_bits<double>(bits);
  if (!std::isfinite(term)) return {bins::infinite_top, term < 0 ? 0U : 1U, term > 0 ? 0U : 1U};
  const int top = term == 0 ? 0 : std::max(std::ilogb(term) + format.bias, 0) / bins::width;
  State state{static_cast<Bits>(top)};
  double rest = std::ldexp(term, format.bias - 1 - (bins::width * top));
  for (int limb = 1; limb <= format.limbs; ++limb) {
    const double digit = rest - std::remainder(rest, 1.0);
    state[limb] = static_cast<std::int64_t>(digit);
    rest = std::ldexp(rest - digit, bins::width);
  }
  return state;
}

State merge(State higher, State lower) {
  if (higher[0] < lower[0]) std::swap(higher, lower);
  const Bits distance = higher[0] - lower[0];
  for (std::size_t limb = 1; limb + distance < higher.size(); ++limb) higher[limb + distance] += lower[limb];
  return higher;
}

}  // namespace

std::vector<Contents> fold_binned(Context& context, const graph::Node& node) {
  std::vector<Stream> streams;
  streams.reserve(node.operands.size());
  for (const Handle& operand : node.operands) streams.emplace_back(context, operand, node.reduced);
  Siblings siblings(context.outline, node, node.reduced);

  const ScalarType type = node.operands.front()->type;
  for (std::int64_t row = 0; row < streams.front().row_count(); ++row) {
    State total{};
    bool is_spoiled = false;
    for (std::int64_t left = streams.front().row_length(); left > 0; --left) {
      State words{};
      for (std::size_t k = 0; k < streams.size(); ++k) {
        const Element element = streams[k].next();
        words[k] = element.bits;
        is_spoiled |= element.is_spoiled;
      }
      total = merge(total, is_float(type) ? state_of(type, words[0]) : words);
    }
    for (auto& [sibling, writer] : siblings) writer.put({total[sibling->component], is_spoiled});
  }
  return siblings.finish();
}

}  // namespace skel::reference

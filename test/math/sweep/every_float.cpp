#include "test/math/sweep/every_float.hpp"

#include <algorithm>
#include <limits>

#include "test/math/apply.hpp"

namespace skel::test {
namespace {

using Word = std::uint64_t;

Array<float> errors_of(const Array<float>& result, const Array<double>& truth) {
  constexpr double wrong = std::numeric_limits<double>::infinity();
  const Array binade = bit_cast<double>(bit_cast<Word>(truth) & (Word{0x7ff} << 52));
  const Array ulps = abs(cast<double>(result) - truth) / (maximum(binade, 0x1p-126) * 0x1p-23);
  const Array rounded = cast<float>(truth);
  const Array has_wrong_sign = (bit_cast<int>(result) ^ bit_cast<int>(rounded)) < 0;
  const Array is_prescribed = isinf(rounded) || truth == 0.0;
  const Array error = select(is_prescribed, select(result == rounded, 0.0, wrong), ulps);
  return cast<float>(select(isnan(truth), select(isnan(result), 0.0, wrong),
                            select(isnan(result) || has_wrong_sign, wrong, error)));
}

}  // namespace

Sweep sweep_floats(Op op, std::uint32_t stride) {
  constexpr std::int64_t chunk = 1 << 28;
  const std::int64_t count = std::numeric_limits<std::uint32_t>::max() / stride + std::int64_t{1};
  Word worst = 0;
  Word digest = 0;
  for (std::int64_t first = 0; first < count; first += chunk) {
    const auto [chunk_worst, chunk_digest] = [&] {
      const Array bits = (iota<std::uint32_t>(std::min(chunk, count - first)) + first) * stride;
      const Array x = bit_cast<float>(bits);
      const Array wide = cast<double>(x);
      const Array result = apply(op, x, x);
      // Errors are not negative, so their bits are in order, and the argument rides below them.
      const Array error_bits = bit_cast<std::uint32_t>(errors_of(result, apply(op, wide, wide)));
      const Array result_bits = select(isnan(result), 1u, bit_cast<std::uint32_t>(result));
      return std::pair(max(cast<Word>(error_bits) << 32 | cast<Word>(bits)),
                       sum(cast<Word>(result_bits) * (cast<Word>(bits) * Word{0x9e3779b97f4a7c15} | 1)));
    }();
    eval(chunk_worst, chunk_digest);
    worst = std::max(worst, item(chunk_worst));
    digest += item(chunk_digest);
  }
  return {detail::from_bits<float>(worst >> 32), detail::from_bits<float>(worst), digest};
}

}  // namespace skel::test

#pragma once

#include <cmath>
#include <cstdint>
#include <skel/skel.hpp>
#include <tuple>

namespace skel::examples {

inline constexpr float spot = 100, strike = 105, rate = 0.03f, volatility = 0.2f;
inline constexpr std::int64_t days = 252;

inline Array<float> discounted_payoffs(std::int64_t paths) {
  const float drift = (rate - volatility * volatility / 2) / days;
  const float spread = volatility / std::sqrt(float{days});
  return generate({paths}, [&](auto path) {
    const auto trade = [&](auto day, auto growth) {
      return std::tuple{growth + drift + spread * random::normal_at<float>(42, path * days + day)};
    };
    const auto [growth] = for_loop(std::int64_t{0}, days, trade, 0.0f);
    return std::exp(-rate) * maximum(spot * exp(growth) - strike, 0.0f);
  });
}

}  // namespace skel::examples

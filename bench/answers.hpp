#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "bench/input.hpp"

// What each workload should give, from plain loops in `double` on the host.
namespace skel::bench {

struct Expected {
  double value;
  double allowed_error = 0;
};

struct Answer {
  /// Of each output.
  std::int64_t size;
  /// An element of an output, by its row-major position.
  std::function<Expected(std::size_t output, std::int64_t position)> at;
  /// How many elements are worth checking, given what each costs.
  std::int64_t samples = 1000;
};

/// They must outlive the answer.
using Inputs = std::span<const Input>;

namespace answers {

Answer triad(Inputs in);
Answer black_scholes(Inputs in);
Answer distance(Inputs in);
Answer column_sum(Inputs in);
Answer transpose_add(Inputs in);
Answer scan(Inputs in);
Answer softmax(Inputs in);
Answer jacobi(Inputs in);
Answer heat(Inputs in);
Answer edges(Inputs in);
Answer nbody(Inputs in);
Answer nearest(Inputs in);
Answer small(Inputs in);
Answer filter(Inputs in);
Answer histogram(Inputs in);
Answer sort(Inputs in);

}  // namespace answers
}  // namespace skel::bench

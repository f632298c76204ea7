// Solves Poisson's equation by conjugate gradients, with a stencil and then with a sparse matrix.

#include "examples/conjugate_gradient.hpp"

#include <cmath>
#include <vector>

#include "examples/example.hpp"

using namespace skel;
using namespace skel::examples;

namespace {

/// The host looks at the residual only now and then.
Array<double> solve(const auto& multiply, const Array<double>& b) {
  ConjugateGradient solver(b);
  const double goal = 1e-20 * item(solver.error);
  for (int step = 1; step <= 25 + b.size(); ++step) {
    solver.step(multiply);
    if (step % 100 == 0) say("  step {}: residual {:.3g}", step, std::sqrt(item(solver.error)));
    if (step % 25 == 0 && !(item(solver.error) > goal)) break;
  }
  return solver.x;
}

/// The five-point Laplacian in compressed sparse rows.
struct Matrix {
  explicit Matrix(std::int64_t side) {
    for (std::int64_t i = 0; i < side * side; ++i) {
      for (const std::int64_t j : {i - side, i - 1, i, i + 1, i + side}) {
        if (j < 0 || j >= side * side || (j / side != i / side && j % side != i % side)) continue;
        columns.push_back(j);
        values.push_back(j == i ? 4 : -1);
      }
      offsets.push_back(std::ssize(values));
    }
  }

  std::vector<double> values;
  std::vector<std::int64_t> columns, offsets{0};
};

}  // namespace

void run(CommandLine& line) {
  const std::int64_t side = line.number("side", 300, 8);
  line.finish();

  const Array truth = random::uniform<double>({side, side}, 1);
  const Matrix matrix(side);
  const Array values = array(matrix.values);
  const Array columns = array(matrix.columns), offsets = array(matrix.offsets);
  const auto by_rows = [&](const Array<double>& u) {
    return segment_sum(values * take(u, columns), offsets);
  };

  const Array b = laplacian(truth);
  say("on the grid:");
  check_near("the largest error", item(max(abs(solve(laplacian, b) - truth))), 0, 1e-5);
  say("with the sparse matrix:");
  check_near("the largest error", item(max(abs(solve(by_rows, flatten(b)) - flatten(truth)))), 0, 1e-5);
}

#include "test/random/program.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "test/random/operations.hpp"
#include "test/random/random.hpp"

namespace skel::test {
namespace {

using Extents = std::vector<std::int64_t>;

/// Around the widths of vectors, warps and tiles.
constexpr std::array small_extents{2, 2, 3, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 40, 64, 67, 130, 257};
constexpr std::int64_t most_small_elements = 9000;

std::int64_t product(const Extents& extents) {
  return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies());
}

/// A power of two from 64 to 8192, one more or one less, or else a prime.
std::int64_t near_a_tile(Random& random) {
  if (random.one_in(5)) return random.pick({97, 211, 1009, 3001, 7919});
  const std::int64_t tile = 64 << random.below(8);
  return tile + random.between(-1, 1);
}

Extents small_shape(Random& random, int rank) {
  Extents extents(rank, random.pick(small_extents));
  if (!random.one_in(4))
    for (std::int64_t& extent : extents)
      extent = random.one_in(30) ? 0 : random.one_in(10) ? 1 : random.pick(small_extents);
  // The long axis keeps its exact extent, and the others make room.
  const std::int64_t long_axis = random.below(rank);
  const std::int64_t length = random.one_in(4) ? near_a_tile(random) : extents[long_axis];
  extents[long_axis] = 1;
  while (length * product(extents) > most_small_elements) *std::ranges::max_element(extents) /= 2;
  extents[long_axis] = length;
  return extents;
}

Extents large_shape(Random& random, int rank) {
  const std::int64_t size =
      random.one_in(3) ? (1 << 18) + random.between(-1, 1) : random.between(270'000, 400'000);
  if (random.one_in(3)) return Extents(rank, std::llround(std::pow(size, 1.0 / rank)));
  Extents extents(rank, 1);
  const std::vector<int> order = random.permutation(rank);
  for (int i = 1; i < rank; ++i)
    extents[order[i]] = std::min<std::int64_t>(
        random.one_in(2) ? near_a_tile(random) : random.pick({2, 3, 4, 7, 17, 33, 300}),
        size / product(extents));
  extents[order[0]] = size / product(extents);
  return extents;
}

/// Keeps the extents of 0 and 1, which are in the cache's key, so that the guards alone tell the runs apart.
Extents nearby_shape(Random& random, Extents extents) {
  const std::int64_t growth = random.pick({0, 1, 1, 3});
  for (std::int64_t& extent : extents)
    if (extent > 1 && !random.one_in(4)) extent += growth;
  return extents;
}

std::vector<Sizes> make_runs(Random& random, Scale scale) {
  const int rank = random.one_in(30) ? 5 : random.pick({1, 2, 2, 2, 2, 3, 3, 4});
  const Extents first = scale == Scale::Large ? large_shape(random, rank) : small_shape(random, rank);
  const Extents second = scale == Scale::Large ? large_shape(random, rank) : nearby_shape(random, first);
  std::vector<Sizes> runs{{first, random.next()}, {second, random.next()}};
  // With the same offsets too, the second run is likelier to meet the first one's plans.
  if (runs[0].seed % 2 == 0) runs[1].seed = runs[0].seed;
  const Sizes unrelated{small_shape(random, rank), random.next()};
  runs.insert(runs.begin() + random.below(3), unrelated);
  return runs;
}

const Operation& pick_operation(Random& random, bool needs_source) {
  std::vector<const Operation*> tickets;
  for (const auto table : {array_operations(), reducing_operations(), irregular_operations(),
                           skeleton_operations(), mode_operations()})
    for (const Operation& operation : table)
      if (!needs_source || operation.role == Role::Source)
        tickets.insert(tickets.end(), operation.weight, &operation);
  return *random.pick(tickets);
}

}  // namespace

Program make_program(std::uint64_t seed, Scale scale) {
  Random random(2 * seed + index_of(scale));
  Program program{.runs = make_runs(random, scale),
                  .evaluates_outputs_together = !random.one_in(4),
                  .has_costly_math = scale == Scale::Small && random.one_in(3),
                  .has_bad_indices = random.one_in(4)};
  std::vector<int> readable;
  const std::int64_t length = random.between(2, scale == Scale::Small ? 11 : 6);
  for (int index = 0; index < length; ++index) {
    Step step{.operation = &pick_operation(random, index == 0),
              .seed = random.next(),
              .depth = random.pick({1, 1, 2, 2, 3}),
              .fate = Fate::Output,
              .is_reproducible = random.one_in(12),
              .is_distributed = random.one_in(4)};
    if (step.operation->role != Role::Source) {
      step.operands = {random.one_in(4) ? random.pick(readable) : readable.back(), random.pick(readable),
                       random.pick(readable)};
      // What no step is sure to read stays an output.
      program.steps[step.operands[0]].fate =
          random.one_in(4) ? random.pick({Fate::Evaluated, Fate::Output, Fate::Held}) : Fate::Dropped;
    }
    if (step.operation->role != Role::Inexact) readable.push_back(index);
    program.steps.push_back(step);
  }
  return program;
}

}  // namespace skel::test

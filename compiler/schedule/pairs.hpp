#pragma once

#include <array>
#include <optional>
#include <vector>

#include "compiler/fusion/kernel.hpp"

namespace skel::schedule {

/// A fold over all pairs of a kernel's last two axes, as in a product of matrices. Each value that varies
/// along only one of them serves a whole row or column of a tile, so it is computed once and kept on chip.
struct PairFold {
  /// The first of the fold's terms.
  fusion::TermId term;
  const fusion::Fold* fold;
  /// Those values, for the axis before the last and for the last.
  std::array<std::vector<fusion::TermId>, 2> sides;
  /// Roughly the instructions that are left for each pair at each step.
  int work = 0;
};

/// Of a map, or of a reduction of a table's rows. Empty if it has none.
std::vector<PairFold> find_pair_folds(const fusion::Kernel& kernel);

/// Roughly the instructions for each pair once its folds are done.
int work_outside_folds(const fusion::Kernel& kernel);

/// Whether a reduction's results, along their last axis, all read the same elements, and nothing else of
/// size.
bool results_share_reads(const fusion::Kernel& kernel);

/// The values that a reduction along one axis need not compute for every pair of a result and a position.
struct SharedTerms {
  /// The same for all results, and the same at all positions.
  std::vector<fusion::TermId> shared;
  std::vector<fusion::TermId> own;
};

/// Those of at most `most_bytes` on each side. Empty if the kernel reduces several axes.
SharedTerms find_shared_terms(const fusion::Kernel& kernel, int most_bytes);

}  // namespace skel::schedule

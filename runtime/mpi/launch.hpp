#pragma once

#include "runtime/support/parse.hpp"

// What `mpirun` tells a process about itself and the others on its machine. These need no MPI library.
namespace skel::runtime::mpi {

/// Nothing unless `mpirun` started this process.
inline std::optional<unsigned> launched_rank() { return parse_unsigned(setting("OMPI_COMM_WORLD_RANK")); }

inline unsigned rank_on_machine() {
  return parse_unsigned(setting("OMPI_COMM_WORLD_LOCAL_RANK")).value_or(0);
}

inline unsigned ranks_on_machine() {
  return std::max(1U, parse_unsigned(setting("OMPI_COMM_WORLD_LOCAL_SIZE")).value_or(1));
}

}  // namespace skel::runtime::mpi

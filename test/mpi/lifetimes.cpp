// Ways in which a program that uses MPI itself may start and end. Each prints "passed" on the ranks that go
// on.

#include <mpi.h>

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "runtime/device/group.hpp"
#include "runtime/device/registry.hpp"
#include "skel/error.hpp"

namespace {

skel::runtime::Group& ranks() { return *skel::runtime::open_device("mpi").group(); }

/// Whether a collective call fails, with `phrase` in its message.
bool is_refused(std::string_view phrase) {
  try {
    ranks().together([] {});
    return false;
  } catch (const skel::DeviceError& error) {
    return std::string_view(error.what()).find(phrase) != std::string_view::npos;
  }
}

/// The program's own messages, with any tag from anyone, never meet skel's.
bool program_owns_mpi() {
  MPI_Init(nullptr, nullptr);
  int received = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  const int rank = ranks().rank();
  std::vector<int> values(ranks().size(), 100 + rank);
  ranks().share(std::span(values));
  MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Finalize();
  return received == rank && values == std::vector{100, 101, 102} && is_refused("after MPI_Finalize");
}

bool program_finalises_one_rank() {
  const bool was_told = ranks().rank() == 2 || is_refused("rank 2 has ended");
  MPI_Finalize();
  return was_told;
}

bool one_rank_exits(int status) {
  if (ranks().rank() == 1) std::exit(status);
  return is_refused("rank 1 has ended") && is_refused("has ended");
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view way = argc > 1 ? argv[1] : "";
  const bool passed = way == "owned"       ? program_owns_mpi()
                      : way == "finalised" ? program_finalises_one_rank()
                                           : one_rank_exits(way == "failed" ? 3 : 0);
  std::cout << (passed ? "passed\n" : "FAILED\n") << std::flush;
  return passed ? 0 : 1;
}

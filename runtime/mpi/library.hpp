#pragma once

#include "runtime/support/driver_library.hpp"

// The part of Open MPI's interface that skel uses, declared here so that building needs no MPI.
namespace skel::runtime::mpi {

using Communicator = struct OpaqueCommunicator*;
using Datatype = struct OpaqueDatatype*;
using Operation = struct OpaqueOperation*;
using ErrorHandler = struct OpaqueErrorHandler*;
using Request = struct OpaqueRequest*;
/// Always null, which asks for none.
using Statuses = struct OpaqueStatus*;
using CopyAttribute = int (*)(Communicator, int, void*, void*, void*, int*);
using DeleteAttribute = int (*)(Communicator, int, void*, void*);

enum class Threading : int { Serialized = 2 };
inline constexpr int longest_version = 8192;

// clang-format off
#define SKEL_MPI_FUNCTIONS(X)                                                                                \
  X(version,           MPI_Get_library_version, char*, int*)                                                 \
  X(is_initialised,    MPI_Initialized,         int*)                                                        \
  X(is_finalised,      MPI_Finalized,           int*)                                                        \
  X(initialise,        MPI_Init_thread,         int*, char***, Threading, Threading*)                        \
  X(finalise,          MPI_Finalize,            void)                                                        \
  X(duplicate,         MPI_Comm_dup,            Communicator, Communicator*)                                 \
  X(rank,              MPI_Comm_rank,           Communicator, int*)                                          \
  X(size,              MPI_Comm_size,           Communicator, int*)                                          \
  X(set_error_handler, MPI_Comm_set_errhandler, Communicator, ErrorHandler)                                  \
  X(create_key,        MPI_Comm_create_keyval,  CopyAttribute, DeleteAttribute, int*, void*)                 \
  X(set_attribute,     MPI_Comm_set_attr,       Communicator, int, void*)                                    \
  X(start_send,        MPI_Isend,               const void*, int, Datatype, int, int, Communicator, Request*)\
  X(start_receive,     MPI_Irecv,               void*, int, Datatype, int, int, Communicator, Request*)      \
  X(start_reduce,      MPI_Iallreduce,          const void*, void*, int, Datatype, Operation, Communicator,  \
                                                Request*)                                                    \
  X(broadcast,         MPI_Bcast,               void*, int, Datatype, int, Communicator)                     \
  X(test,              MPI_Test,                Request*, int*, Statuses)                                    \
  X(wait,              MPI_Waitall,             int, Request*, Statuses)
// clang-format on

struct Library {
  // A program that links MPI itself holds its own copies of the handles, so symbols are looked up globally.
  DriverLibrary file{"libmpi.so.40", "install Open MPI, as in openmpi-bin", DriverLibrary::Symbols::Global};
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name being declared.
#define SKEL_MPI_MEMBER(member, symbol, ...) \
  DriverFunction<int(__VA_ARGS__)> member = file.find<int(__VA_ARGS__)>(#symbol);
  // NOLINTEND(bugprone-macro-parentheses)
  SKEL_MPI_FUNCTIONS(SKEL_MPI_MEMBER)
#undef SKEL_MPI_MEMBER

  Communicator world = file.find_object<OpaqueCommunicator>("ompi_mpi_comm_world");
  Communicator self = file.find_object<OpaqueCommunicator>("ompi_mpi_comm_self");
  Datatype byte = file.find_object<OpaqueDatatype>("ompi_mpi_byte");
  Datatype int64 = file.find_object<OpaqueDatatype>("ompi_mpi_int64_t");
  Operation minimum = file.find_object<OpaqueOperation>("ompi_mpi_op_min");
  ErrorHandler abort = file.find_object<OpaqueErrorHandler>("ompi_mpi_errors_are_fatal");
};
#undef SKEL_MPI_FUNCTIONS

}  // namespace skel::runtime::mpi

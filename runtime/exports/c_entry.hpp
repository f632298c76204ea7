#pragma once

#include <dlpack/dlpack.h>

#include <cstddef>

#include "skel/status.h"

/// The C functions in skelc's objects pass their arguments to this: a `const DLTensor*` for each parameter,
/// and a `DLManagedTensor**` for each result. It returns when the results are ready, and sets them to null if
/// it fails.
extern "C" skel_status skel_call_with_dlpack(skel_export* function, const DLTensor* const* inputs,
                                             DLManagedTensor** const* results,
                                             std::size_t result_count) noexcept;

/// The same, but in the order of the caller's `CUstream` or `cl_command_queue`, and without waiting.
extern "C" skel_status skel_call_on_stream(skel_export* function, const DLTensor* const* inputs,
                                           DLManagedTensor** const* results, std::size_t result_count,
                                           void* stream) noexcept;

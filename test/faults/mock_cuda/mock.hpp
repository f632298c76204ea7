#pragma once

#include "runtime/cuda/driver.hpp"

// Stands in for the CUDA driver and its PTX compiler. It copies memory and runs no kernel.
//
// MOCK_CUDA_FAILURE="N CODE" fails call number N with that error, and all later ones too if it is a failed
// kernel's. MOCK_CUDA_REFUSES_CUBINS and MOCK_CUDA_WAITS_FOR_COMPANY are explained where they are read.
namespace skel::test {

/// Counts a call, and gives its outcome.
runtime::cuda::Result next_result();

}  // namespace skel::test

#include "test/faults/mock_cuda/mock.hpp"

using namespace skel::runtime::cuda;

// Every function that driver.cpp leaves out does nothing.
#define SKEL_STUB(member, symbol, ...) \
  extern "C" [[gnu::weak]] Result symbol(__VA_ARGS__) { return skel::test::next_result(); }
SKEL_CUDA_FUNCTIONS(SKEL_STUB)  // NOLINT(readability-identifier-naming): NVIDIA names them.

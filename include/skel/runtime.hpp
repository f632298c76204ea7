#pragma once

// Buffers, kernels in OpenCL C and CUDA C++, and tasks. See docs/runtime.md.
#include "skel/device.hpp"
#include "skel/device_info.hpp"
#include "skel/error.hpp"
#include "skel/runtime/arrays.hpp"
#include "skel/runtime/buffer.hpp"
#include "skel/runtime/buffer_cache.hpp"
#include "skel/runtime/environment.hpp"
#include "skel/runtime/operation.hpp"
#include "skel/runtime/program.hpp"
#include "skel/runtime/random_values.hpp"
#include "skel/runtime/shared.hpp"
#include "skel/runtime/tensor.hpp"
#include "skel/stats.hpp"

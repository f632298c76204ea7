#pragma once

// The whole language.
#include "skel/array.hpp"
#include "skel/border.hpp"
#include "skel/create.hpp"
#include "skel/device.hpp"
#include "skel/error.hpp"
#include "skel/extent.hpp"
#include "skel/functions.hpp"
#include "skel/insight.hpp"
#include "skel/math_mode.hpp"
#include "skel/npy.hpp"
#include "skel/operators.hpp"
#include "skel/read.hpp"
#include "skel/reductions.hpp"
#include "skel/shape.hpp"
#include "skel/slice_index.hpp"
#include "skel/views.hpp"

#pragma once

// SkelCL's interface, in C++17. See docs/skelcl.md.
//
// Programs lean on what SkelCL's headers include, so each of those names brings in all of this. The
// definitions are in layer/.
#include <algorithm>
#include <cmath>
#include <functional>
#include <iostream>
#include <sstream>

#include "../pvsutil/Assert.h"
#include "../pvsutil/Logger.h"
#include "layer/arguments.h"
#include "layer/devices.h"
#include "layer/distributions.h"
#include "layer/elements.h"
#include "layer/index.h"
#include "layer/matrix.h"
#include "layer/skeletons.h"
#include "layer/source.h"
#include "layer/vector.h"

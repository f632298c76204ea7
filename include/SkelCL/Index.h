#pragma once

#include "SkelCL.h"

// RUN: not %syntax -std=c++17 %s 2>&1 | grep error: | sed -n 1p | FileCheck %s
// CHECK: skel: these headers need C++20; compile with -std=c++20.

#include <skel/skel.hpp>

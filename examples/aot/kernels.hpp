#pragma once

#include <skel/skel.hpp>

// For a program that builds kernels.cpp itself, and so runs it through the JIT.
skel::Array<float> edges(skel::Input<float, 3> rgb);
skel::Array<float> softmax(skel::Input<float, 2> x);
skel::Array<int> mandelbrot(skel::Input<float, 1> real, skel::Input<float, 1> imaginary,
                            skel::Input<int, 0> limit);

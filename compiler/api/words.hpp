#pragma once

#include <string>
#include <vector>

#include "compiler/graph/node.hpp"

// Writes numbers as NumPy's `print` does with its default options. Both evaluate their array.
namespace skel::api {

/// The elements in row-major order, as words of one width.
std::vector<std::string> aligned_words(const Handle& x);

/// The one element, with every digit that tells it from its neighbours.
std::string lone_word(const Handle& x);

}  // namespace skel::api

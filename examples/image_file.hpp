#pragma once

#include <skel/skel.hpp>
#include <string>

namespace skel::examples {

/// Reads a PNG or JPEG as height x width x 3 values from 0 to 255, keeping the precision of 16-bit files
/// and dropping alpha. Pixels stay as they are stored, whatever a JPEG's orientation tag says. Throws
/// `FileError`.
Array<float> read_image(const std::string& path);

/// Writes height x width (grey) or height x width x 3 values, rounded to levels from 0 to 255. Throws
/// `FileError`.
void write_png(const std::string& path, const Array<float>& image);

}  // namespace skel::examples

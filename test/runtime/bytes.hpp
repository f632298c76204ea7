#pragma once

#include <algorithm>
#include <random>
#include <vector>

#include "runtime/device/device.hpp"

namespace skel::test {

using Bytes = std::vector<std::byte>;

inline Bytes some_bytes(std::size_t count, unsigned seed) {
  std::minstd_rand engine(seed + 1);
  Bytes bytes(count);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(engine() >> 7);
  return bytes;
}

inline Bytes after_copy(Bytes to, const Bytes& from, const runtime::Rows& rows) {
  for (std::size_t row = 0; row < rows.count; ++row)
    std::copy_n(&from[rows.from.offset + row * rows.from.pitch], rows.length,
                &to[rows.to.offset + row * rows.to.pitch]);
  return to;
}

inline runtime::Buffer holding(runtime::Device& device, const Bytes& bytes) {
  runtime::Buffer buffer = device.allocate(bytes.size());
  device.write(buffer, bytes);
  return buffer;
}

inline Bytes contents(runtime::Device& device, const runtime::Buffer& buffer) {
  Bytes bytes(buffer.size());
  device.read(buffer, bytes);
  return bytes;
}

}  // namespace skel::test

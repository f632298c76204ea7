#pragma once

#include <algorithm>

#include "runtime/support/records.hpp"
#include "test/parsers/target.hpp"

namespace skel::fuzzing {

/// The record with a header that fits its payload. Hardly any change would pass the checksum otherwise.
inline std::string resealed(std::string_view record) {
  constexpr std::size_t magic_bytes = 8;
  constexpr std::size_t header_bytes = magic_bytes + 4 + 8 + 8;
  const runtime::RecordFormat format{.magic = record.substr(0, magic_bytes), .version = 1};
  return text_of(format.seal(bytes_of(record.substr(std::min(header_bytes, record.size())))));
}

}  // namespace skel::fuzzing

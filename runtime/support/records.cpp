#include "runtime/support/records.hpp"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "skel/error.hpp"

namespace skel::runtime {
namespace {

constexpr std::size_t bytes_after_magic = 4 + 8 + 8;

std::uint64_t checksum_of(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace

void RecordFormat::reject(std::string_view reason) const {
  throw FileError(fmt::format("cannot load the {}: {}", noun, reason));
}

std::vector<std::byte> RecordFormat::seal(std::span<const std::byte> payload) const {
  RecordWriter header;
  header.write(magic);
  header.write(version);
  header.write(std::uint64_t{payload.size()});
  header.write(checksum_of(payload));
  std::vector<std::byte> bytes = header.finish();
  bytes.insert(bytes.end(), payload.begin(), payload.end());
  return bytes;
}

std::span<const std::byte> RecordFormat::unseal(std::span<const std::byte> bytes) const {
  const std::size_t compared = std::min(bytes.size(), magic.size());
  if (!std::ranges::equal(bytes.first(compared), std::as_bytes(std::span(magic)).first(compared)))
    reject(fmt::format("these bytes are not a skel {}", noun));
  if (bytes.size() < magic.size() + bytes_after_magic) reject("it is cut off within its header");

  RecordReader reader(*this, bytes.subspan(magic.size()));
  const auto stored_version = reader.read<std::uint32_t>();
  const auto payload_bytes = reader.read<std::uint64_t>();
  const auto checksum = reader.read<std::uint64_t>();
  const std::span payload = reader.rest();
  if (stored_version > version)
    reject(fmt::format("its format version, {}, is newer than this skel's, {}; update skel", stored_version,
                       version));
  if (payload.size() < payload_bytes)
    reject(fmt::format("it is cut off after {} of {} bytes", payload.size(), payload_bytes));
  if (stored_version == 0 || payload.size() > payload_bytes || checksum_of(payload) != checksum)
    reject("it is damaged: its header does not match its contents");
  return payload;
}

}  // namespace skel::runtime

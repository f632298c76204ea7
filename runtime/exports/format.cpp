#include "runtime/exports/format.hpp"

#include <zstd.h>

#include <algorithm>

#include "runtime/plan/fields.hpp"
#include "skel/error.hpp"

namespace skel::runtime {

using exports::Edition;
using exports::Interface;

// Any change here needs a new format version.
template <>
constexpr std::tuple fields<Interface::Array>{&Interface::Array::name, &Interface::Array::type,
                                              &Interface::Array::rank};
template <>
constexpr std::tuple fields<Interface::Constant>{&Interface::Constant::type, &Interface::Constant::extents,
                                                 &Interface::Constant::bytes};
template <>
constexpr std::tuple fields<Interface>{&Interface::name, &Interface::parameters, &Interface::results,
                                       &Interface::constants, &Interface::targets};
template <>
constexpr std::tuple fields<Edition::Choice>{&Edition::Choice::guards, &Edition::Choice::constants,
                                             &Edition::Choice::plan};
template <>
constexpr std::tuple fields<Edition::Kernel>{&Edition::Kernel::name, &Edition::Kernel::code};
template <>
constexpr std::tuple fields<Edition>{&Edition::selector, &Edition::choices, &Edition::first_general,
                                     &Edition::kernels};

namespace exports {
namespace {

constexpr std::uint32_t version = 1;
constexpr RecordFormat interface_format{.magic = "SKELEXPO", .version = version, .noun = "exported function"};
constexpr RecordFormat edition_format{.magic = "SKELEDIT", .version = version, .noun = "exported function"};

}  // namespace

std::optional<std::size_t> choose(const Edition& edition, std::span<const std::int64_t> extents) {
  std::vector<std::int64_t> values(edition.selector.value_count());
  std::ranges::copy(extents, values.begin());
  edition.selector.evaluate(values);
  const auto found = std::ranges::find_if(edition.choices, [&](const Edition::Choice& choice) {
    return std::ranges::all_of(choice.guards, [&](ValueId guard) { return values[index_of(guard)] != 0; });
  });
  if (found == edition.choices.end()) return std::nullopt;
  return found - edition.choices.begin();
}

std::vector<std::byte> save(const Interface& interface) { return save_record(interface_format, interface); }

std::vector<std::byte> save(const Edition& edition) {
  constexpr int level = 9;
  const std::vector<std::byte> record = save_record(edition_format, edition);
  std::vector<std::byte> bytes(ZSTD_compressBound(record.size()));
  const std::size_t size = ZSTD_compress(bytes.data(), bytes.size(), record.data(), record.size(), level);
  if (ZSTD_isError(size) != 0)
    throw MemoryError(std::string("cannot compress kernels: ") + ZSTD_getErrorName(size));
  bytes.resize(size);
  return bytes;
}

Interface load_interface(std::span<const std::byte> bytes) {
  return load_record<Interface>(interface_format, bytes);
}

Edition load_edition(std::span<const std::byte> bytes) {
  // Both of its error codes are greater.
  const std::size_t size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size > UINT32_MAX) edition_format.reject("its kernels are damaged");
  std::vector<std::byte> record(size);
  if (ZSTD_decompress(record.data(), size, bytes.data(), bytes.size()) != size)
    edition_format.reject("its kernels are damaged");
  return load_record<Edition>(edition_format, record);
}

}  // namespace exports
}  // namespace skel::runtime

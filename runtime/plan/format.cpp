#include "runtime/plan/format.hpp"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "runtime/plan/validate.hpp"

namespace skel::runtime {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are stored as they lie in memory");

constexpr std::string_view magic = "SKELPLAN";

struct Header {
  std::uint32_t version;
  std::uint64_t payload_bytes;
  std::uint64_t checksum;
};
constexpr std::size_t header_bytes = magic.size() + 4 + 8 + 8;

// The stored fields of each record, in order. Any change here needs a new format version.
template <class T>
constexpr std::nullptr_t fields = nullptr;
template <>
constexpr std::tuple fields<Header>{&Header::version, &Header::payload_bytes, &Header::checksum};
template <>
constexpr std::tuple fields<Formula>{&Formula::op, &Formula::a, &Formula::b};
template <>
constexpr std::tuple fields<Formulas>{&Formulas::parameter_count, &Formulas::constants, &Formulas::code};
template <>
constexpr std::tuple fields<Guard>{&Guard::condition, &Guard::text};
template <>
constexpr std::tuple fields<ArraySpec>{&ArraySpec::type, &ArraySpec::extents};
template <>
constexpr std::tuple fields<KernelImage>{&KernelImage::name, &KernelImage::code, &KernelImage::buffer_count,
                                         &KernelImage::value_count, &KernelImage::group_size};
template <>
constexpr std::tuple fields<Allocate>{&Allocate::slot, &Allocate::bytes, &Allocate::donors};
template <>
constexpr std::tuple fields<BindTickets>{&BindTickets::slot};
template <>
constexpr std::tuple fields<Launch>{&Launch::kernel, &Launch::groups, &Launch::buffers, &Launch::values};
template <>
constexpr std::tuple fields<Release>{&Release::slot};
template <>
constexpr std::tuple fields<Clear>{&Clear::slot};
template <>
constexpr std::tuple fields<Plan>{&Plan::backend, &Plan::formulas,   &Plan::guards,  &Plan::inputs,
                                  &Plan::outputs, &Plan::slot_count, &Plan::kernels, &Plan::steps};

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

[[noreturn]] void reject(std::string_view reason) {
  throw FileError(fmt::format("cannot load the plan: {}", reason));
}

class Writer {
 public:
  void append(std::span<const std::byte> more) { bytes_.insert(bytes_.end(), more.begin(), more.end()); }

  template <class T>
  void write(const T& value) {
    if constexpr (Number<T>) {
      append(std::as_bytes(std::span(&value, 1)));
    } else if constexpr (std::ranges::range<T>) {
      write(static_cast<std::uint32_t>(value.size()));
      for (const auto& element : value) write(element);
    } else if constexpr (std::same_as<T, Step>) {
      write(static_cast<std::uint8_t>(value.index()));
      std::visit([&](const auto& step) { write(step); }, value);
    } else {
      std::apply([&](auto... field) { (write(value.*field), ...); }, fields<T>);
    }
  }

  std::vector<std::byte> finish() { return std::move(bytes_); }

 private:
  std::vector<std::byte> bytes_;
};

class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  std::span<const std::byte> rest() const { return rest_; }

  template <class T>
  T read() {
    T value{};
    if constexpr (Number<T>) {
      if (rest_.size() < sizeof value) reject("a count runs past its end");
      std::memcpy(&value, rest_.data(), sizeof value);
      rest_ = rest_.subspan(sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      // Growing as elements arrive keeps a false count from taking memory.
      for (auto count = read<std::uint32_t>(); count > 0; --count)
        value.push_back(read<typename T::value_type>());
    } else if constexpr (std::same_as<T, Step>) {
      value = read_step(read<std::uint8_t>());
    } else {
      std::apply([&](auto... field) { (read_into(value.*field), ...); }, fields<T>);
    }
    return value;
  }

 private:
  template <class T>
  void read_into(T& value) {
    value = read<T>();
  }

  template <std::size_t candidate = 0>
  Step read_step(std::size_t kind) {
    if constexpr (candidate == std::variant_size_v<Step>)
      reject("it has an unknown kind of step");
    else
      return kind == candidate ? read<std::variant_alternative_t<candidate, Step>>()
                               : read_step<candidate + 1>(kind);
  }

  std::span<const std::byte> rest_;
};

std::uint64_t checksum_of(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace

std::vector<std::byte> save_plan(const Plan& plan) {
  Writer body;
  body.write(plan);
  const std::vector<std::byte> payload = body.finish();

  Writer whole;
  for (const char letter : magic) whole.write(letter);
  whole.write(Header{plan_format_version, payload.size(), checksum_of(payload)});
  whole.append(payload);
  return whole.finish();
}

Plan load_plan(std::span<const std::byte> bytes) {
  const std::size_t compared = std::min(bytes.size(), magic.size());
  if (!std::ranges::equal(bytes.first(compared), std::as_bytes(std::span(magic)).first(compared)))
    reject("these bytes are not a skel plan");
  if (bytes.size() < header_bytes) reject("it is cut off within its header");

  Reader reader(bytes.subspan(magic.size()));
  const auto header = reader.read<Header>();
  if (header.version > plan_format_version)
    reject(fmt::format("its format version, {}, is newer than this skel's, {}; update skel", header.version,
                       plan_format_version));
  if (reader.rest().size() < header.payload_bytes)
    reject(fmt::format("it is cut off after {} of {} bytes", reader.rest().size(), header.payload_bytes));
  if (header.version == 0 || reader.rest().size() > header.payload_bytes ||
      checksum_of(reader.rest()) != header.checksum)
    reject("it is damaged: its header does not match its contents");

  Plan plan = reader.read<Plan>();
  if (!reader.rest().empty()) reject("it has bytes after its last step");
  if (const auto defect = find_defect(plan)) reject(*defect);
  return plan;
}

}  // namespace skel::runtime

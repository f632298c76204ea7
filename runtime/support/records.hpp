#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

// A saved record is its format's magic text, the version (u32), the payload's size and its XXH3 hash (u64
// each), then the payload: the fields in order, little-endian. A u32 count comes before a sequence, and a
// byte before a variant or an optional.
namespace skel::runtime {

static_assert(std::endian::native == std::endian::little, "numbers are stored as they lie in memory");

struct RecordFormat {
  std::string_view magic;
  std::uint32_t version;
  /// What messages call such a record.
  std::string_view noun;

  /// Throws `FileError`.
  [[noreturn]] void reject(std::string_view reason) const;
  std::vector<std::byte> seal(std::span<const std::byte> payload) const;
  /// The payload. Rejects bytes that are of another kind, cut off, damaged or in a newer format.
  std::span<const std::byte> unseal(std::span<const std::byte> bytes) const;
};

/// Specialise it as a tuple of the stored members of `T`, in order.
template <class T>
inline constexpr std::nullptr_t fields = nullptr;

template <class T>
concept StoredNumber = std::is_integral_v<T> || std::is_enum_v<T>;
template <class T>
concept StoredSequence = requires(T sequence) { sequence.push_back(sequence.front()); };
template <class T>
concept StoredOptional = requires(T optional) { optional.has_value(); };
template <class T>
concept StoredVariant = requires(T variant) { variant.valueless_by_exception(); };

class RecordWriter {
 public:
  template <class T>
  void write(const T& value) {
    if constexpr (StoredNumber<T>) {
      append(std::as_bytes(std::span(&value, 1)));
    } else if constexpr (std::ranges::range<T>) {
      if constexpr (StoredSequence<T>) write(static_cast<std::uint32_t>(value.size()));
      if constexpr (std::same_as<T, std::string>)
        append(std::as_bytes(std::span(value)));
      else
        for (const auto& element : value) write(element);
    } else if constexpr (StoredOptional<T>) {
      write(value.has_value());
      if (value) write(*value);
    } else if constexpr (StoredVariant<T>) {
      write(static_cast<std::uint8_t>(value.index()));
      std::visit([&](const auto& alternative) { write(alternative); }, value);
    } else {
      std::apply([&](auto... field) { (write(value.*field), ...); }, fields<T>);
    }
  }

  std::vector<std::byte> finish() { return std::move(bytes_); }

 private:
  void append(std::span<const std::byte> more) { bytes_.insert(bytes_.end(), more.begin(), more.end()); }

  std::vector<std::byte> bytes_;
};

class RecordReader {
 public:
  RecordReader(const RecordFormat& format, std::span<const std::byte> bytes)
      : format_(format), rest_(bytes) {}

  std::span<const std::byte> rest() const { return rest_; }

  template <class T>
  T read() {
    T value{};
    if constexpr (std::same_as<T, bool>) {
      value = read<std::uint8_t>() != 0;
    } else if constexpr (StoredNumber<T>) {
      std::memcpy(&value, take(sizeof value), sizeof value);
    } else if constexpr (std::same_as<T, std::string>) {
      const auto size = read<std::uint32_t>();
      value.assign(reinterpret_cast<const char*>(take(size)), size);
    } else if constexpr (StoredSequence<T>) {
      // Growing as elements arrive keeps a false count from taking memory.
      for (auto count = read<std::uint32_t>(); count > 0; --count)
        value.push_back(read<typename T::value_type>());
    } else if constexpr (std::ranges::range<T>) {
      for (auto& element : value) read_into(element);
    } else if constexpr (StoredOptional<T>) {
      if (read<bool>()) value = read<typename T::value_type>();
    } else if constexpr (StoredVariant<T>) {
      value = read_variant<T>(read<std::uint8_t>());
    } else {
      std::apply([&](auto... field) { (read_into(value.*field), ...); }, fields<T>);
    }
    return value;
  }

 private:
  const std::byte* take(std::size_t size) {
    if (rest_.size() < size) format_.reject("a count runs past its end");
    return std::exchange(rest_, rest_.subspan(size)).data();
  }

  template <class T>
  void read_into(T& value) {
    value = read<T>();
  }

  template <class Variant, std::size_t candidate = 0>
  Variant read_variant(std::size_t kind) {
    if constexpr (candidate == std::variant_size_v<Variant>)
      format_.reject("it has an entry of an unknown kind");
    else
      return kind == candidate ? read<std::variant_alternative_t<candidate, Variant>>()
                               : read_variant<Variant, candidate + 1>(kind);
  }

  const RecordFormat& format_;
  std::span<const std::byte> rest_;
};

template <class T>
std::vector<std::byte> save_record(const RecordFormat& format, const T& record) {
  RecordWriter writer;
  writer.write(record);
  return format.seal(writer.finish());
}

template <class T>
std::string save_record_as_text(const RecordFormat& format, const T& record) {
  const std::vector<std::byte> bytes = save_record(format, record);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <class T>
T load_record(const RecordFormat& format, std::span<const std::byte> bytes) {
  RecordReader reader(format, format.unseal(bytes));
  T record = reader.read<T>();
  if (!reader.rest().empty()) format.reject("it has bytes after its last entry");
  return record;
}

}  // namespace skel::runtime

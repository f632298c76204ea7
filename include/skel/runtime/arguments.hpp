#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "skel/runtime/buffer.hpp"

// The arguments of kernels and tasks.
namespace skel {

class KernelArgument;

namespace detail {

enum class ArgumentForm : std::uint8_t { Value, Buffer, Host, Local };
enum class Direction : std::uint8_t { Unstated, Input, Output, InOut };

struct ArgumentParts {
  ArgumentForm form = ArgumentForm::Buffer;
  Direction direction = Direction::Unstated;
  bool is_resident = false;
  bool is_dynamic = false;
  bool is_invalid = false;
  bool is_done = false;
  bool is_read_only = false;
  bool is_write_only = false;
  /// Its size is zero for a placeholder of no type.
  PlainType type = {};
  /// The bytes of a value. A string keeps small ones inside itself.
  std::string value = {};
  BufferPart buffer = {};
  std::span<std::byte> host = {};
  std::size_t local_count = 0;
  std::string label = {};
};

template <class X>
concept IsBuffer =
    std::derived_from<std::remove_cvref_t<X>, Buffer<typename std::remove_cvref_t<X>::value_type>>;

template <class X>
concept HostRange = requires(X& range) { std::span(std::data(range), std::size(range)); };

/// The elements of a range, or else the one object.
template <class X>
auto elements_of(X& data) {
  if constexpr (HostRange<X>)
    return std::span(std::data(data), std::size(data));
  else
    return std::span(&data, 1);
}

}  // namespace detail

/// One argument. Values and buffers convert to it, and `local`, `label`, `input`, `output` and `in_out` make
/// it.
class KernelArgument {
 public:
  /// By value.
  template <Plain T>
  KernelArgument(const T& value)
      : parts_{.form = detail::ArgumentForm::Value,
               .type = detail::plain_type_of<T>,
               .value = std::string(reinterpret_cast<const char*>(&value), sizeof value)} {}
  template <Plain T>
  KernelArgument(const Buffer<T>& buffer)
      : parts_{.type = detail::plain_type_of<T>, .buffer = buffer.part()} {}
  template <Plain T>
  KernelArgument(const std::optional<Buffer<T>>& buffer) : KernelArgument(buffer.value_or(Buffer<T>())) {}
  /// No buffer yet. The kernel sees a null pointer.
  KernelArgument(std::nullopt_t) {}
  KernelArgument(std::nullptr_t) {}
  explicit KernelArgument(detail::ArgumentParts parts) : parts_(std::move(parts)) {}

  /// The device's copy of host memory outlives the task, and later tasks find it by the host's address.
  KernelArgument& resident(bool is_set = true) { return set(parts_.is_resident, is_set); }
  /// Kernels write the resident data, and the newest copy follows tasks from device to device.
  KernelArgument& dynamic(bool is_set = true) { return set(parts_.is_dynamic, is_set); }
  /// The host's values have changed, so the resident copies are uploaded again.
  KernelArgument& invalid(bool is_set = true) { return set(parts_.is_invalid, is_set); }
  /// The resident copies are freed after this task.
  KernelArgument& done(bool is_set = true) { return set(parts_.is_done, is_set); }
  /// Promises about the kernel. They do not change what is copied.
  KernelArgument& read_only(bool is_set = true) { return set(parts_.is_read_only, is_set); }
  KernelArgument& write_only(bool is_set = true) { return set(parts_.is_write_only, is_set); }

  /// For the library.
  detail::ArgumentParts& parts() { return parts_; }
  const detail::ArgumentParts& parts() const { return parts_; }

 private:
  KernelArgument& set(bool& flag, bool value) {
    flag = value;
    return *this;
  }

  detail::ArgumentParts parts_;
};

/// Memory for `count` elements, which the work-items of a group share.
template <Plain T>
KernelArgument local(std::size_t count) {
  return KernelArgument(detail::ArgumentParts{
      .form = detail::ArgumentForm::Local, .type = detail::plain_type_of<T>, .local_count = count});
}

/// Gives the argument's position a name of your choice, for `Kernel::set`.
inline KernelArgument label(std::string name, KernelArgument argument = std::nullopt) {
  argument.parts().label = std::move(name);
  return argument;
}

namespace detail {

template <Direction direction, class X>
KernelArgument directed(X&& data) {
  if constexpr (IsBuffer<X> || (direction == Direction::Input && !HostRange<X>)) {
    KernelArgument argument(data);
    argument.parts().direction = direction;
    return argument;
  } else {
    const auto elements = elements_of(data);
    using T = typename decltype(elements)::value_type;
    static_assert(Plain<T>, "skel: a task takes numbers, plain structs and contiguous ranges of them.");
    static_assert(std::is_lvalue_reference_v<X> || std::ranges::enable_borrowed_range<std::remove_cvref_t<X>>,
                  "skel: host memory must outlive its task, so it cannot be a temporary.");
    static_assert(
        direction == Direction::Input || !std::is_const_v<typename decltype(elements)::element_type>,
        "skel: a task's output cannot be const.");
    const std::span writable(const_cast<T*>(elements.data()), elements.size());
    return KernelArgument(ArgumentParts{.form = ArgumentForm::Host,
                                        .direction = direction,
                                        .type = plain_type_of<T>,
                                        .host = std::as_writable_bytes(writable)});
  }
}

}  // namespace detail

// These three take a contiguous range of the host's, one variable, or a buffer. The host's memory must stay
// until the task is over.

/// A range is copied in and never back. One variable goes by value.
template <class X>
KernelArgument input(X&& data) {
  return detail::directed<detail::Direction::Input>(std::forward<X>(data));
}

/// Copied back and not in, so elements that the kernel does not write are unspecified. For one variable, the
/// kernel takes a pointer.
template <class X>
KernelArgument output(X&& data) {
  return detail::directed<detail::Direction::Output>(std::forward<X>(data));
}

/// Copied both ways.
template <class X>
KernelArgument in_out(X&& data) {
  return detail::directed<detail::Direction::InOut>(std::forward<X>(data));
}

namespace detail {

template <class... Arguments>
std::vector<KernelArgument> argument_list(Arguments&&... arguments) {
  std::vector<KernelArgument> list;
  list.reserve(sizeof...(arguments));
  (list.emplace_back(std::forward<Arguments>(arguments)), ...);
  return list;
}

}  // namespace detail
}  // namespace skel

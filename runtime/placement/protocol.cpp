#include "runtime/placement/protocol.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <type_traits>

#include "runtime/ipc/runtime_folder.hpp"
#include "runtime/support/parse.hpp"
#include "skel/error.hpp"

namespace skel::runtime::placement {
namespace {

using Word = std::uint64_t;

/// "skel", then the version.
constexpr Word greeting = 0x736b656c'00000001;
constexpr std::size_t header_bytes = 2 * sizeof(Word);

template <class T>
concept Scalar = std::is_integral_v<T> || std::is_enum_v<T>;

/// Shows `io` the fields of a record in order, so that one list serves writing and reading.
template <class Record, class Io>
void fields(Record& record, Io& io) {
  using Type = std::remove_const_t<Record>;
  if constexpr (std::is_same_v<Type, Hello>) io.version(), io(record.devices);
  if constexpr (std::is_same_v<Type, DeviceOffer>) io(record.name), io(record.memory_bytes);
  if constexpr (std::is_same_v<Type, Request>) io(record.task), io(record.demand);
  if constexpr (std::is_same_v<Type, Demand>) io(record.devices), io(record.bytes), io(record.resident);
  if constexpr (std::is_same_v<Type, ResidentUse>)
    io(record.data), io(record.bytes), io(record.is_written), io(record.pinned);
  if constexpr (std::is_same_v<Type, Finish>) io(record.task);
  if constexpr (std::is_same_v<Type, Drop>) io(record.data), io(record.devices);
  if constexpr (std::is_same_v<Type, Place>) io(record.task), io(record.device);
  if constexpr (std::is_same_v<Type, Evict> || std::is_same_v<Type, Evicted>)
    io(record.data), io(record.device);
}

struct Writer {
  template <class T>
  void operator()(const T& value) {
    if constexpr (Scalar<T>) {
      const auto word = static_cast<Word>(value);  // NOLINT(bugprone-signed-char-misuse): it is cast back.
      bytes.append(reinterpret_cast<const char*>(&word), sizeof(word));
    } else if constexpr (std::ranges::range<T>) {
      (*this)(value.size());
      for (const auto& element : value) (*this)(element);
    } else {
      fields(value, *this);
    }
  }
  void version() { (*this)(greeting); }

  std::string& bytes;
};

struct Reader {
  template <class T>
  void operator()(T& value) {
    if constexpr (Scalar<T>) {
      value = static_cast<T>(word());
    } else if constexpr (std::ranges::range<T>) {
      for (Word count = word(); count > 0; --count) {
        value.push_back({});
        (*this)(value.back());
      }
    } else {
      fields(value, *this);
    }
  }
  void version() {
    if (word() != greeting) throw ArgumentError("the greeting is not that of this version of skel");
  }
  Word word() {
    Word value = 0;
    if (bytes.size() < sizeof(value)) throw ArgumentError("a message is cut short");
    std::memcpy(&value, bytes.data(), sizeof(value));
    bytes.remove_prefix(sizeof(value));
    return value;
  }

  std::string_view bytes;
};

template <std::size_t index = 0>
Message decode(Word kind, Reader reader) {
  if constexpr (index == std::variant_size_v<Message>) {
    throw ArgumentError(fmt::format("there is no message of kind {}", kind));
  } else {
    if (kind != index) return decode<index + 1>(kind, reader);
    std::variant_alternative_t<index, Message> record{};
    reader(record);
    if (!reader.bytes.empty()) throw ArgumentError("a message is too long for its kind");
    return record;
  }
}

}  // namespace

std::string default_socket() {
  const std::string_view chosen = setting("SKEL_SCHED_SOCKET");
  return chosen.empty() ? ipc::runtime_folder() + "/sched" : std::string(chosen);
}

void Channel::send(const Message& message) {
  Writer writer{unsent_};
  writer(message.index());
  writer(Word{0});
  const std::size_t start = unsent_.size();
  std::visit(writer, message);
  const Word words = (unsent_.size() - start) / sizeof(Word);
  std::memcpy(&unsent_[start - sizeof(Word)], &words, sizeof(Word));
}

void Channel::flush() {
  if (unsent_.empty()) return;
  const ssize_t count = ::send(socket_.get(), &unsent_[sent_], unsent_.size() - sent_, MSG_NOSIGNAL);
  if (count >= 0) {
    sent_ += count;
  } else if (errno != EAGAIN && errno != EINTR) {
    shutdown(socket_.get(), SHUT_RDWR);
    sent_ = unsent_.size();
  }
  // Moving the rest down only now and then keeps a long backlog linear.
  if (2 * sent_ >= unsent_.size()) unsent_.erase(0, std::exchange(sent_, 0));
}

std::optional<std::vector<Message>> Channel::receive() {
  std::array<char, std::size_t{16} << 10> piece;
  const ssize_t count = recv(socket_.get(), piece.data(), piece.size(), 0);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return std::nullopt;
  received_.append(piece.data(), std::max<ssize_t>(count, 0));

  std::vector<Message> messages;
  std::string_view rest = received_;
  while (rest.size() >= header_bytes) {
    Reader reader{rest};
    const Word kind = reader.word();
    const Word words = reader.word();
    if (words > (largest_message_bytes - header_bytes) / sizeof(Word))
      throw ArgumentError(fmt::format("a message is over {} bytes", largest_message_bytes));
    if (reader.bytes.size() < words * sizeof(Word)) break;
    messages.push_back(decode(kind, {reader.bytes.substr(0, words * sizeof(Word))}));
    rest = reader.bytes.substr(words * sizeof(Word));
  }
  received_.erase(0, received_.size() - rest.size());
  return messages;
}

pollfd Channel::events() const {
  return {.fd = socket_.get(), .events = static_cast<short>(has_unsent() ? POLLIN | POLLOUT : POLLIN)};
}

void wait_for(std::span<pollfd> events, std::optional<Clock::time_point> deadline) {
  timespec timeout{};
  if (deadline) {
    const std::chrono::nanoseconds left = std::max(*deadline - Clock::now(), Clock::duration::zero());
    timeout = {.tv_sec = left.count() / std::nano::den, .tv_nsec = left.count() % std::nano::den};
  }
  ppoll(events.data(), events.size(), deadline ? &timeout : nullptr, nullptr);
}

}  // namespace skel::runtime::placement

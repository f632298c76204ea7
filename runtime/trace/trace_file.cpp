#include "runtime/trace/trace_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

#include "runtime/mpi/launch.hpp"
#include "skel/error.hpp"

namespace skel::runtime::trace {
namespace {

constexpr std::string_view closing = "\n]\n";
/// Above every thread's id.
constexpr std::int64_t first_added_track = std::int64_t{1} << 23;

/// That of the UTF-8 sequence at the start of the text, or 0 if it is no valid one of several bytes.
std::size_t sequence_length(std::string_view text) {
  const auto byte = [&](std::size_t k) { return k < text.size() ? static_cast<unsigned char>(text[k]) : 0U; };
  if (byte(0) < 0xC2 || byte(0) > 0xF4) return 0;
  const std::size_t length = byte(0) < 0xE0 ? 2 : byte(0) < 0xF0 ? 3 : 4;
  unsigned point = byte(0) & (0x7FU >> length);
  for (std::size_t k = 1; k < length; ++k) {
    if ((byte(k) & 0xC0) != 0x80) return 0;
    point = point << 6 | (byte(k) & 0x3F);
  }
  constexpr std::array<unsigned, 5> least{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = point >= 0xD800 && point < 0xE000;
  return point >= least[length] && point <= 0x10FFFF && !is_surrogate ? length : 0;
}

std::string microseconds(Clock::duration time) {
  const std::int64_t nanoseconds = std::chrono::nanoseconds(time).count();
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

std::string with_tag(std::filesystem::path path, std::string_view tag) {
  return path.replace_extension(fmt::format(".{}{}", tag, path.extension().string()));
}

[[noreturn]] void fail(const std::string& path, int error) {
  throw FileError(
      fmt::format("SKEL_TRACE: cannot write {}: {}", path, std::generic_category().message(error)));
}

/// Not blocking, so that a pipe with no reader is an error too.
ipc::Descriptor open_for_writing(const std::string& path) {
  ipc::Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666));
  if (!file) fail(path, errno);
  return file;
}

bool is_taken(const ipc::Descriptor& file) {
  return flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace

std::string quoted(std::string_view text) {
  std::string json = "\"";
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text.front());
    const std::size_t length = first < 0x80 ? 1 : sequence_length(text);
    if (length == 0)
      json += "\xEF\xBF\xBD";
    else if (first == '"' || first == '\\')
      json += {'\\', text.front()};
    else if (first < ' ')
      json += fmt::format("\\u{:04x}", first);
    else
      json += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return json + '"';
}

TraceFile::TraceFile(std::string_view path, bool is_forked) : path_(path), process_(getpid()) {
  std::string title = program_invocation_short_name;
  if (const std::optional<unsigned> rank = mpi::launched_rank()) {
    path_ = with_tag(path_, fmt::format("rank{}", *rank));
    title += fmt::format(", rank {}", *rank);
  }
  if (!is_forked) file_ = open_for_writing(path_);
  if (is_forked || is_taken(file_)) {
    path_ = with_tag(path_, std::to_string(process_));
    file_ = open_for_writing(path_);
  }
  if (ftruncate(file_.get(), 0) != 0) {
    if (errno == EINVAL) throw FileError(fmt::format("SKEL_TRACE: {} is not a plain file", path_));
    fail(path_, errno);
  }
  append(fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})", process_,
                     trace::quoted(title)));
  check();
}

Track TraceFile::add_track(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const Track track{first_added_track + added_tracks_++};
  name_track(track, name);
  return track;
}

Track TraceFile::track_of_this_thread() {
  // A forked child's thread comes with its parent's values.
  thread_local const TraceFile* known_file = nullptr;
  thread_local Track known_track;
  if (known_file == this) return known_track;
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());

  const std::lock_guard lock(mutex_);
  auto thread = std::ranges::find_if(threads_, [&](const Thread& other) {
    return other.name == name.data() && (other.id == gettid() || tgkill(process_, other.id, 0) != 0);
  });
  if (thread == threads_.end()) {
    thread = threads_.insert(thread, {name.data(), gettid(), Track{gettid()}});
    name_track(thread->track, thread->name);
  }
  thread->id = gettid();
  known_file = this;
  return known_track = thread->track;
}

void TraceFile::name_track(Track track, std::string_view name) {
  append(fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}})", process_,
                     static_cast<std::int64_t>(track), trace::quoted(name)));
}

void TraceFile::write(Track track, const Slice& slice) {
  const std::string event = fmt::format(
      R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})",
      trace::quoted(slice.name), slice.category, process_, static_cast<std::int64_t>(track),
      microseconds(slice.begin.time_since_epoch()), microseconds(slice.end - slice.begin), slice.details);
  const std::lock_guard lock(mutex_);
  append(event);
}

void TraceFile::append(std::string_view event) {
  if (error_ != 0) return;
  const std::string text = fmt::format("{}\n{}{}", length_ == 0 ? '[' : ',', event, closing);
  const ssize_t written = pwrite(file_.get(), text.data(), text.size(), length_);
  if (written == std::ssize(text)) {
    length_ += written - std::ssize(closing);
    return;
  }
  error_ = written < 0 ? errno : ENOSPC;
  // The earlier events are still worth opening.
  if (length_ != 0 && pwrite(file_.get(), closing.data(), closing.size(), length_) > 0)
    std::ignore = ftruncate(file_.get(), length_ + std::ssize(closing));
}

void TraceFile::check() {
  const std::lock_guard lock(mutex_);
  if (error_ != 0 && !std::exchange(is_error_reported_, true)) fail(path_, error_);
}

}  // namespace skel::runtime::trace

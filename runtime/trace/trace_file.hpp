#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/ipc/descriptor.hpp"

namespace skel::runtime::trace {

using Clock = std::chrono::steady_clock;

enum class Track : std::int64_t {};

struct Slice {
  std::string name;
  std::string_view category;
  /// The members of a JSON object.
  std::string details;
  Clock::time_point begin;
  Clock::time_point end = {};
};

/// As a JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string quoted(std::string_view text);

/// A file in Chrome's Trace Event format. It is whole after every slice, however the process ends. Any thread
/// may use it.
class TraceFile {
 public:
  /// An MPI rank adds its number to the name. A forked child adds its process id, and so does a process that
  /// finds another one writing the file. Throws `FileError`.
  TraceFile(std::string_view path, bool is_forked);

  Track add_track(std::string_view name);
  /// A thread that has ended leaves its track to the next of the same name, so brief threads add few.
  Track track_of_this_thread();
  void write(Track track, const Slice& slice);

  /// Throws `FileError`, once, if a write has failed. Nothing is written after that.
  void check();

 private:
  struct Thread {
    std::string name;
    pid_t id;
    Track track;
  };

  // These need the lock.
  void name_track(Track track, std::string_view name);
  void append(std::string_view event);

  std::string path_;
  ipc::Descriptor file_;
  pid_t process_;
  std::mutex mutex_;
  /// Without the closing bracket, which the next event overwrites.
  off_t length_ = 0;
  std::vector<Thread> threads_;
  std::int64_t added_tracks_ = 0;
  int error_ = 0;
  bool is_error_reported_ = false;
};

}  // namespace skel::runtime::trace

#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "runtime/ipc/descriptor.hpp"

// Unix stream sockets between the processes of one user. None of them blocks.
namespace skel::runtime::ipc {

/// Empty unless a process of this user is listening. Throws `ArgumentError` for a path that is too long.
Descriptor connect_to(const std::string& path);

/// The process at the other end, if it is this user's.
std::optional<pid_t> trusted_peer(const Descriptor& socket);

/// A socket file that only this user can open, and that is removed with this.
class Listener {
 public:
  /// Replaces a socket on which nobody listens. Throws `FileError` if anything else is at the path.
  explicit Listener(std::string path);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  const Descriptor& socket() const { return socket_; }
  /// Empty if nobody is calling.
  Descriptor accept() const;

 private:
  std::string path_;
  Descriptor socket_;
  ino_t inode_ = 0;
};

}  // namespace skel::runtime::ipc

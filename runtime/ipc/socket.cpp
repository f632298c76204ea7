#include "runtime/ipc/socket.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>

#include "runtime/ipc/runtime_folder.hpp"
#include "skel/error.hpp"

namespace skel::runtime::ipc {
namespace {

class Address {
 public:
  explicit Address(const std::string& path) {
    constexpr std::size_t longest = sizeof(address_.sun_path) - 1;
    if (path.empty() || path.size() > longest || path.find('\0') != std::string::npos)
      throw ArgumentError(
          fmt::format("\"{}\" cannot name a socket: that takes a path of 1 to {} bytes", path, longest));
    path.copy(address_.sun_path, path.size());
  }

  bool connect(const Descriptor& socket) const {
    return ::connect(socket.get(), get(), sizeof(address_)) == 0;
  }
  bool bind(const Descriptor& socket) const { return ::bind(socket.get(), get(), sizeof(address_)) == 0; }

 private:
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }

  sockaddr_un address_{.sun_family = AF_UNIX};
};

Descriptor make_socket() {
  return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

}  // namespace

Descriptor connect_to(const std::string& path) {
  const Address address(path);
  Descriptor socket = make_socket();
  return address.connect(socket) && trusted_peer(socket) ? std::move(socket) : Descriptor();
}

std::optional<pid_t> trusted_peer(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid())
    return std::nullopt;
  return peer.pid;
}

Listener::Listener(std::string path) : path_(std::move(path)), socket_(make_socket()) {
  const Address address(path_);
  struct stat status{};
  if (lstat(path_.c_str(), &status) == 0) {
    if (!S_ISSOCK(status.st_mode)) throw FileError(path_ + " exists and is not a socket");
    const Descriptor probe = make_socket();
    if (address.connect(probe) || errno != ECONNREFUSED)
      throw FileError("another process is listening on " + path_);
    unlink(path_.c_str());
  }
  // Nobody can connect before `listen`, by when the mode is right.
  if (!address.bind(socket_) || chmod(path_.c_str(), S_IRUSR | S_IWUSR) != 0 ||
      lstat(path_.c_str(), &status) != 0 || listen(socket_.get(), SOMAXCONN) != 0)
    fail_with_errno("cannot listen on " + path_);
  inode_ = status.st_ino;
}

Listener::~Listener() {
  struct stat status{};
  if (lstat(path_.c_str(), &status) == 0 && status.st_ino == inode_) unlink(path_.c_str());
}

Descriptor Listener::accept() const {
  return Descriptor(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

}  // namespace skel::runtime::ipc

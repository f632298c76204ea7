#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "runtime/ipc/descriptor.hpp"

namespace skel::test {

/// One of the build's programs, with which a test exchanges lines.
class Process {
 public:
  explicit Process(std::vector<std::string> command);
  /// Kills it.
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t id() const { return id_; }
  /// Throws if the process ends first, or is silent for minutes.
  std::string read_line();
  void discard_output();
  std::string ask(const std::string& line);
  /// Sends the signal, and gives the status with which it ends.
  int end(int signal);

 private:
  pid_t id_ = 0;
  bool has_ended_ = false;
  runtime::ipc::Descriptor socket_;
};

/// See peer/peer.cpp.
struct Peer : Process {
  explicit Peer(const std::string& devices) : Process({"skel-test-peer", devices}) {}
};

/// skel-sched, listening in the scratch folder.
struct Daemon : Process {
  Daemon() : Process({"skel-sched", "--order", "first-that-fits", "--verbose"}) { read_line(); }
};

}  // namespace skel::test

#include "test/scenarios/process.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <stdexcept>

namespace skel::test {

Process::Process(std::vector<std::string> command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::runtime_error("cannot make a socket pair");
  socket_ = runtime::ipc::Descriptor(ends[0]);
  const runtime::ipc::Descriptor theirs(ends[1]);

  const std::string program =
      std::filesystem::canonical("/proc/self/exe").parent_path() / "../bin" / command[0];
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
    posix_spawn_file_actions_adddup2(&actions, theirs.get(), stream);
  const int error = posix_spawn(&id_, program.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + program);
}

Process::~Process() {
  if (!has_ended_) end(SIGKILL);
}

std::string Process::read_line() {
  constexpr int patience_ms = 180'000;
  for (std::string line;;) {
    pollfd event{.fd = socket_.get(), .events = POLLIN};
    char letter = 0;
    if (poll(&event, 1, patience_ms) != 1) throw std::runtime_error("the other process is silent");
    if (read(socket_.get(), &letter, 1) != 1) throw std::runtime_error("the other process has ended");
    if (letter == '\n') return line;
    line += letter;
  }
}

void Process::discard_output() {
  for (char letter = 0; recv(socket_.get(), &letter, 1, MSG_DONTWAIT) == 1;) continue;
}

std::string Process::ask(const std::string& line) {
  const std::string text = line + '\n';
  send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL);
  return read_line();
}

int Process::end(int signal) {
  int status = 0;
  kill(id_, signal);
  waitpid(id_, &status, 0);
  has_ended_ = true;
  return status;
}

}  // namespace skel::test

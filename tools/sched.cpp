// skel-sched: the daemon that assigns devices to the tasks of one user's processes.

#include <fmt/core.h>
#include <getopt.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdio>

#include "runtime/ipc/runtime_folder.hpp"
#include "runtime/placement/protocol.hpp"
#include "runtime/support/parse.hpp"
#include "skel/error.hpp"
#include "tools/sched_server.hpp"

using namespace skel;
using namespace skel::runtime;

namespace {

constexpr const char* usage = R"(usage: skel-sched [OPTIONS]

Assigns devices to the tasks of all this user's skel programs, so that they share memory and load.
Each program still compiles, copies and launches for itself. It runs until it is interrupted.

  --socket PATH       Where to listen. The default is SKEL_SCHED_SOCKET, else "sched" in
                      SKEL_RUNTIME_DIR, else /tmp/skel-UID/sched
  --placement NAME    balanced (the default), first-fit, round-robin or near-data
  --order NAME        fifo (the default), or first-that-fits
  --saturation N      The unfinished tasks that saturate a device (default 4)
  --longest-wait MS   How long a task may wait for the device that holds its data (default 100)
  --verbose           Print each decision
  --help              Print this
)";

struct Options {
  std::string socket = placement::default_socket();
  SchedulingPolicy policy;
  bool is_verbose = false;
  bool wants_help = false;
};

/// `names` are in the order of the enumerators.
template <class Enum>
Enum one_of(std::initializer_list<std::string_view> names, std::string_view option, std::string text) {
  std::ranges::replace(text, '_', '-');
  const auto* const found = std::ranges::find(names, text);
  if (found == names.end()) throw ArgumentError(fmt::format("there is no {} called \"{}\"", option, text));
  return static_cast<Enum>(found - names.begin());
}

int count(std::string_view option, std::string_view text) {
  const std::optional<unsigned> value = parse_unsigned(text);
  if (!value || *value > INT_MAX)
    throw ArgumentError(fmt::format("{} takes a count, not \"{}\"", option, text));
  return static_cast<int>(*value);
}

Options parse(int argc, char** argv) {
  constexpr std::array<option, 8> known{{{"socket", required_argument, nullptr, 's'},
                                         {"placement", required_argument, nullptr, 'p'},
                                         {"order", required_argument, nullptr, 'o'},
                                         {"saturation", required_argument, nullptr, 'n'},
                                         {"longest-wait", required_argument, nullptr, 'w'},
                                         {"verbose", no_argument, nullptr, 'v'},
                                         {"help", no_argument, nullptr, 'h'}}};
  Options options;
  SchedulingPolicy& policy = options.policy;
  for (int letter = 0; (letter = getopt_long(argc, argv, ":h", known.data(), nullptr)) != -1;) {
    switch (letter) {
      case 's': options.socket = optarg; break;
      case 'p':
        policy.placement =
            one_of<Placement>({"balanced", "first-fit", "round-robin", "near-data"}, "placement", optarg);
        break;
      case 'o': policy.order = one_of<TaskOrder>({"fifo", "first-that-fits"}, "order", optarg); break;
      case 'n': policy.saturation = count("--saturation", optarg); break;
      case 'w': policy.longest_wait = std::chrono::milliseconds(count("--longest-wait", optarg)); break;
      case 'v': options.is_verbose = true; break;
      case 'h': options.wants_help = true; break;
      case ':': throw ArgumentError(fmt::format("{} needs a value", argv[optind - 1]));
      default: throw ArgumentError(fmt::format("there is no option {}", argv[optind - 1]));
    }
  }
  if (optind < argc) throw ArgumentError(fmt::format("\"{}\" is not an option", argv[optind]));
  return options;
}

/// Becomes readable when the daemon is asked to end.
ipc::Descriptor watch_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  ipc::Descriptor watcher(signalfd(-1, &signals, SFD_CLOEXEC));
  if (!watcher) ipc::fail_with_errno("cannot watch for signals");
  return watcher;
}

void run(const Options& options) {
  placement::Engine engine(options.policy);
  if (options.socket.starts_with(ipc::runtime_folder() + "/")) ipc::open_runtime_folder();
  const ipc::Descriptor stop = watch_signals();
  const ipc::Listener listener(options.socket);
  std::printf("skel-sched: listening on %s\n", options.socket.c_str());
  std::fflush(stdout);
  tools::serve(engine, listener, stop, options.is_verbose);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const Options options = parse(argc, argv);
    if (options.wants_help)
      std::fputs(usage, stdout);
    else
      run(options);
    return 0;
  } catch (const ArgumentError& error) {
    std::fprintf(stderr, "skel-sched: %s; see skel-sched --help\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "skel-sched: %s\n", error.what());
    return 1;
  }
}

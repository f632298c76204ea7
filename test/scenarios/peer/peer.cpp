// One process of a test that has several. It has an environment on the devices of its argument, and answers
// each line of its input with one line.

#include <algorithm>
#include <deque>
#include <future>
#include <iostream>
#include <skel/runtime.hpp>
#include <sstream>
#include <thread>

namespace {

using namespace skel;

constexpr const char* kernels = R"(
kernel void ramp(global float* out) { out[get_global_id(0)] = get_global_id(0); }
kernel void twice(global float* values) { values[get_global_id(0)] *= 2; }
)";

class Peer {
 public:
  explicit Peer(const char* devices) : tasks_({.devices = Device(devices)}) { tasks_.load_text(kernels); }

  std::string obey(std::istream& words) {
    const auto command = next<std::string>(words);
    if (command == "daemon") return tasks_.uses_daemon() ? "yes" : "no";
    if (command == "launches") return std::to_string(stats().launches);
    if (command == "ready") return ramps_.at(next<std::size_t>(words)).end.is_ready() ? "yes" : "no";
    if (command == "wait") return wait_for_ramp(next<std::size_t>(words));
    if (command == "share") return std::to_string(SharedTask(latest_).id());
    if (command == "double-resident") return position_of(double_resident());

    if (command == "stall")
      stall(device_in(words));
    else if (command == "resume")
      resume_.set_value();
    else if (command == "ramp")
      start_ramp(words);
    else if (command == "send-resident")
      tasks_.transfer({.device = device_in(words)}, input(resident_).resident().dynamic().invalid()).wait();
    else if (command == "create")
      shared_ = SharedBuffer<float>::create(next<std::string>(words), 100);
    else if (command == "ramp-shared")
      latest_ = tasks_.submit("ramp", {.global = 100}, output(shared_));
    else if (command == "double-after")
      double_after(words);
    else if (command == "detach")
      shared_.detach();
    else
      throw ArgumentError("there is no command " + command);
    return "ok";
  }

 private:
  struct Ramp {
    std::vector<float> values;
    Future end;
  };

  template <class T>
  static T next(std::istream& words) {
    T value{};
    words >> value;
    return value;
  }

  std::optional<Device> device_in(std::istream& words) const {
    std::size_t position = 0;
    if (words >> position) return tasks_.devices().at(position);
    return std::nullopt;
  }

  std::string position_of(const Future& task) const {
    const std::vector<Device> devices = tasks_.devices();
    return std::to_string(std::ranges::find(devices, task.device()) - devices.begin());
  }

  /// Blocks the thread that ends the device's tasks, so that later ones keep their place until "resume".
  void stall(std::optional<Device> device) {
    const std::shared_future<void> resumed = resume_.get_future();
    for (bool is_too_late = true; is_too_late;) {
      is_too_late = false;
      const Future task = tasks_.submit("ramp", {.global = 1, .device = device}, output(scratch_));
      task.then([&is_too_late, resumed, caller = std::this_thread::get_id()](const std::exception_ptr&) {
        if (std::this_thread::get_id() == caller)
          is_too_late = true;
        else
          resumed.wait();
      });
      task.wait();
    }
    reset_stats();
  }

  /// Takes the KiB of its output, and perhaps a device.
  void start_ramp(std::istream& words) {
    Ramp& ramp = ramps_.emplace_back(Ramp{.values = std::vector<float>(next<std::size_t>(words) * 256)});
    ramp.end = tasks_.submit("ramp", {.global = ramp.values.size(), .device = device_in(words)},
                             output(ramp.values));
  }

  /// Gives the device on which it ran.
  std::string wait_for_ramp(std::size_t number) {
    const Ramp& ramp = ramps_.at(number);
    ramp.end.wait();
    for (std::size_t i = 0; i < ramp.values.size(); ++i)
      if (ramp.values[i] != static_cast<float>(i)) return "wrong at " + std::to_string(i);
    return position_of(ramp.end);
  }

  Future double_resident() {
    return tasks_.submit("twice", {.global = resident_.size()}, input(resident_).resident().dynamic());
  }

  /// Takes a shared buffer's name, and the process and id of the shared task that fills it.
  void double_after(std::istream& words) {
    const auto name = next<std::string>(words);
    shared_ = SharedBuffer<float>::attach(name);
    const int process = next<int>(words);
    SharedTask::attach(process, next<std::uint64_t>(words)).wait();
    tasks_.submit("twice", {.global = 100}, shared_in_out<float>(name, 100)).wait();
  }

  std::deque<Ramp> ramps_;
  std::vector<float> resident_ = std::vector<float>(1 << 18);
  float scratch_ = 0;
  SharedBuffer<float> shared_;
  Future latest_;
  Environment tasks_;
  /// Its destruction resumes too.
  std::promise<void> resume_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  try {
    Peer peer(argv[1]);
    for (std::string line; std::getline(std::cin, line);) {
      std::istringstream words(line);
      try {
        std::cout << peer.obey(words) << '\n' << std::flush;
      } catch (const Error& error) {
        std::cout << "error: " << error.what() << '\n' << std::flush;
      }
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

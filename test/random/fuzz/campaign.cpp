#include "test/random/fuzz/campaign.hpp"

#include <fmt/core.h>

#include <atomic>
#include <fstream>

#include "test/random/fuzz/isolation.hpp"
#include "test/random/fuzz/kinds.hpp"
#include "test/random/shrink.hpp"

// Each job is a process that opens no device. Its child runs seed after seed, with warm caches, until one
// fails.
namespace skel::test {
namespace {

using Clock = std::chrono::steady_clock;

/// Shared by all processes.
struct Progress {
  std::atomic<std::uint64_t> seeds_taken;
  std::atomic<unsigned> failures;
  std::array<std::atomic<std::uint64_t>, kinds.size()> passes;
  std::array<std::atomic<Clock::rep>, kinds.size()> ticks;
};

double seconds_in(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

class Job {
 public:
  Job(const Campaign& campaign, Progress& progress, Clock::time_point start)
      : campaign_(campaign), progress_(progress), start_(start) {}

  void run() {
    for (;;) {
      const Outcome outcome = isolated(campaign_.patience, [&] { return run_until_failure(); });
      if (outcome.text.empty()) return;
      ++progress_.failures;
      report(outcome.text);
    }
  }

 private:
  bool take_seed() {
    const bool is_late = campaign_.duration && Clock::now() - start_ >= *campaign_.duration;
    if (is_late || progress_.failures >= campaign_.most_failures) return false;
    seed_ = campaign_.seeds.first + progress_.seeds_taken++;
    return seed_ <= campaign_.seeds.last;
  }
  std::size_t kind() const { return pick_kind(campaign_.choice, seed_); }
  Trial trial() const { return trial_of(campaign_, seed_); }

  std::string run_until_failure() {
    while (take_seed()) {
      note_progress(campaign_.patience);
      const Clock::time_point began = Clock::now();
      if (const std::optional<std::string> fault = find_disagreement(trial())) return *fault;
      ++progress_.passes[kind()];
      progress_.ticks[kind()] += (Clock::now() - began).count();
    }
    return {};
  }

  void report(std::string fault) const {
    const std::string heading = fmt::format("FAILED: --device '{}' --kinds {} --seeds {}\n", campaign_.device,
                                            kinds[kind()].name, seed_);
    // Shrinking is slow, and whoever is waiting may not let it end.
    fmt::print("{}{}", heading, fault);
    std::fflush(stdout);
    if (campaign_.time_to_shrink.count() == 0) return;

    Trial failing = trial();
    const Clock::time_point deadline = Clock::now() + campaign_.time_to_shrink;
    const auto fails = [&](const Program& program) {
      if (Clock::now() > deadline) return false;
      const Outcome outcome =
          isolated(campaign_.patience, [&] { return find_disagreement(failing.with(program)).value_or(""); });
      if (!outcome.text.empty()) fault = outcome.text;
      return !outcome.text.empty();
    };
    if (fails(failing.program))
      failing.program = shrink(failing.program, fails);
    else
      fault +=
          "It passes in a fresh process, so it depends on timing, or on what earlier programs left behind.";

    const Outcome listed = isolated(campaign_.patience, [&] { return cpp_expression(failing); });
    const std::string text =
        listed.has_returned ? cpp_program(heading + fault, {listed.text})
                            : cpp_program(heading + "It cannot be listed, since reference fails too.", {});
    fmt::print("\n{}\n", text);
    std::fflush(stdout);
    if (!campaign_.folder.empty())
      std::ofstream(campaign_.folder / fmt::format("seed-{}.cpp", seed_)) << text;
  }

  const Campaign& campaign_;
  Progress& progress_;
  Clock::time_point start_;
  /// What the child is running.
  std::uint64_t& seed_ = make_shared_object<std::uint64_t>();
};

}  // namespace

Trial trial_of(const Campaign& campaign, std::uint64_t seed) {
  Trial trial = make_trial(kinds[pick_kind(campaign.choice, seed)], campaign.device, seed);
  trial.program.runs.resize(campaign.sizes);
  return trial;
}

bool run(const Campaign& campaign) {
  if (!campaign.folder.empty()) std::filesystem::create_directories(campaign.folder);
  auto& progress = make_shared_object<Progress>();
  const Clock::time_point start = Clock::now();
  const bool is_complete = in_parallel(campaign.jobs, [&] { Job(campaign, progress, start).run(); });

  std::uint64_t passes = 0;
  for (const std::size_t k : campaign.choice) {
    const std::uint64_t count = progress.passes[k];
    if (count == 0) continue;
    passes += count;
    fmt::print("{:>14} {:>7} passed, {:.3f} s each\n", kinds[k].name, count,
               seconds_in(Clock::duration(progress.ticks[k])) / static_cast<double>(count));
  }
  const std::uint64_t total = passes + progress.failures;
  const double seconds = seconds_in(Clock::now() - start);
  fmt::print(
      "{}: {} programs at {} size{} from seed {}, of which {} failed, in {:.1f} s ({:.1f} a second, {} "
      "jobs)\n",
      campaign.device, total, campaign.sizes, campaign.sizes > 1 ? "s" : "", campaign.seeds.first,
      progress.failures.load(), seconds, static_cast<double>(total) / seconds, campaign.jobs);
  return is_complete && passes > 0 && progress.failures == 0;
}

}  // namespace skel::test

// skel-fuzz: compares a device with `reference` on random programs.

#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <ranges>
#include <skel/error.hpp>

#include "runtime/cpu/thread_pool.hpp"
#include "test/random/fuzz/campaign.hpp"
#include "test/random/fuzz/isolation.hpp"
#include "test/random/fuzz/kinds.hpp"

using namespace skel;
using namespace skel::test;
using namespace std::chrono_literals;

namespace {

constexpr const char* usage = R"(usage: skel-fuzz [OPTIONS]

Runs random programs on a device and on reference, each at three sizes. One that disagrees, throws,
crashes or hangs is shrunk, and printed as C++, which ./dev fuzz --replay FILE runs. With the same
--kinds, a seed always gives the same program.

  --device TEXT     As for SKEL_DEVICE (default cpu)
  --seeds RANGE     One seed, or a range such as 0-99999 (default: from 0, for 60 s)
  --seconds N       Start no program after that long
  --jobs N          Processes (default: one a processor)
  --kinds LIST      Some of small, large, group, large-group, general, large-general, modest,
                    large-modest and streamed, with commas between (default: all that the device can run)
  --sizes N         Run each program at only 1 or 2 of its sizes, which tests cached plans less
  --patience N      The seconds after which a program has hung (default 120)
  --shrink N        The seconds to spend on shrinking each failure (default 60); with 0, list none
  --failures N      Stop after that many (default 10)
  --save FOLDER     Also write each failure there
  --print           Run nothing, but print the programs of --seeds as C++
  --help            Print this

SKEL_GUARD=before or =after puts guard pages beside every buffer.
)";

enum class Action : std::uint8_t { Run, Print, Help };

struct Options {
  Campaign campaign{.device = "cpu",
                    .seeds = {0, std::numeric_limits<unsigned>::max()},
                    .sizes = 3,
                    .jobs = runtime::configured_thread_count(),
                    .patience = 120s,
                    .time_to_shrink = 60s,
                    .most_failures = 10};
  Action action = Action::Run;
};

int count(std::string_view option, std::string_view text, unsigned least, unsigned most = 1'000'000) {
  const std::optional<unsigned> value = runtime::parse_unsigned(text);
  if (!value || *value < least || *value > most)
    throw Error(fmt::format("--{} takes a number from {} to {}, not \"{}\"", option, least, most, text));
  return static_cast<int>(*value);
}

std::vector<std::size_t> chosen_kinds(const std::string& device, std::string_view list) {
  const std::vector<std::size_t> possible = kinds_for(device);
  std::vector<std::size_t> choice;
  for (const auto part : std::views::split(list, ',')) {
    const std::string_view name(part.begin(), part.end());
    const auto found = std::ranges::find(possible, name, [](std::size_t k) { return kinds[k].name; });
    if (found == possible.end()) throw Error(fmt::format("there is no kind \"{}\" for {}", name, device));
    if (std::ranges::count(choice, *found) == 0) choice.push_back(*found);
  }
  return choice.empty() ? possible : choice;
}

Options parse(int argc, char** argv) {
  constexpr option known[] = {{"device", required_argument, nullptr, 'd'},
                              {"seeds", required_argument, nullptr, 's'},
                              {"seconds", required_argument, nullptr, 't'},
                              {"jobs", required_argument, nullptr, 'j'},
                              {"kinds", required_argument, nullptr, 'k'},
                              {"sizes", required_argument, nullptr, 'z'},
                              {"patience", required_argument, nullptr, 'p'},
                              {"shrink", required_argument, nullptr, 'r'},
                              {"failures", required_argument, nullptr, 'f'},
                              {"save", required_argument, nullptr, 'o'},
                              {"print", no_argument, nullptr, 'P'},
                              {"help", no_argument, nullptr, 'h'},
                              {}};
  Options options;
  Campaign& campaign = options.campaign;
  std::optional<Seeds> seeds;
  std::string_view kind_names;
  for (int letter = 0; (letter = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
    switch (letter) {
      case 'd': campaign.device = optarg; break;
      case 's':
        seeds = parse_seeds(optarg);
        if (!seeds) throw Error(fmt::format("--seeds takes a seed or a range, not \"{}\"", optarg));
        break;
      case 't': campaign.duration = std::chrono::seconds(count("seconds", optarg, 1)); break;
      case 'j': campaign.jobs = count("jobs", optarg, 1, 1024); break;
      case 'k': kind_names = optarg; break;
      case 'z': campaign.sizes = count("sizes", optarg, 1, 3); break;
      case 'p': campaign.patience = std::chrono::seconds(count("patience", optarg, 1)); break;
      case 'r': campaign.time_to_shrink = std::chrono::seconds(count("shrink", optarg, 0)); break;
      case 'f': campaign.most_failures = count("failures", optarg, 1); break;
      case 'o': campaign.folder = optarg; break;
      case 'P': options.action = Action::Print; break;
      case 'h': return {.action = Action::Help};
      default: throw Error("see --help");
    }
  }
  if (optind < argc) throw Error(fmt::format("\"{}\" is not an option; see --help", argv[optind]));
  if (options.action == Action::Print && !seeds) throw Error("--print needs --seeds");
  if (!seeds && !campaign.duration) campaign.duration = 60s;
  campaign.seeds = seeds.value_or(campaign.seeds);
  campaign.choice = chosen_kinds(campaign.device, kind_names);
  return options;
}

void print_programs(const Campaign& campaign) {
  std::vector<std::string> expressions;
  for (std::uint64_t seed = campaign.seeds.first; seed <= campaign.seeds.last; ++seed)
    expressions.push_back(cpp_expression(trial_of(campaign, seed)));
  const std::string heading = fmt::format("Seeds {} to {}.", campaign.seeds.first, campaign.seeds.last);
  fmt::print("{}", cpp_program(heading, expressions));
}

}  // namespace

int main(int argc, char** argv) try {
  const auto [campaign, action] = parse(argc, argv);
  if (action == Action::Help) {
    fmt::print("{}", usage);
    return 0;
  }
  // Unless the user has chosen: jobs share the processors, and no kernel of theirs is worth keeping.
  setenv("SKEL_THREADS", "3", 0);
  setenv("SKEL_CACHE_SIZE", "0", 0);
  setenv("CUDA_CACHE_DISABLE", "1", 0);
  if (action == Action::Print) {
    print_programs(campaign);
    return 0;
  }
  const std::string& text = campaign.device;
  if (!isolated(campaign.patience, [&] { return device(text).name(); }).has_returned) return 2;
  return run(campaign) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "skel-fuzz: {}\n", error.what());
  return 2;
}

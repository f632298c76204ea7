#include "test/random/replay.hpp"

#include <fmt/core.h>

#include <deque>

namespace skel::test {

std::vector<Result> Replay::results() const {
  std::vector<Result> results;
  for (const auto& [name, array, expectation] : reads_) {
    Result& result = results.emplace_back(read_result(array, name));
    result.may_throw_needlessly = expectation.may_throw;
    if (expectation.magnitude > 0)
      result.magnitudes.assign(result.elements.size() / size_of(result.type), expectation.magnitude);
  }
  return results;
}

bool Replay::agrees(Run run, Setting setting) {
  std::deque<Replay> replays;
  const auto record = [&](InputFilter filter) {
    Replay& replay = replays.emplace_back();
    replay.inputs_.pass_through(std::move(filter));
    run(replay);
    std::vector<detail::Handle> arrays;
    arrays.reserve(replay.reads_.size());
    for (const Read& read : replay.reads_) arrays.push_back(read.array);
    return arrays;
  };
  const auto results_on = [&](Device device) {
    const DeviceScope scope(device);
    record(std::identity());
    return replays.back().results();
  };

  const std::vector<Result> expected = results_on("reference");
  std::string report;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const std::uint32_t digest = replays.front().reads_[i].expectation.digest;
    if (digest != 0 && digest != digest_of(expected[i]))
      report += fmt::format("On reference, {} is not what it was when it was listed\n", expected[i].name);
  }
  report += setting == Setting::GeneralPlan ? check_general_plans(expected, record)
                                            : describe_differences(expected, results_on(current_device()));
  fmt::print("{}", report);
  return report.empty();
}

bool agrees_with_reference(const std::string& device, Setting setting,
                           std::initializer_list<Replay::Run> runs) {
  const Venue venue(device, setting);
  bool agrees = true;
  for (const Replay::Run run : runs) agrees &= Replay::agrees(run, setting);
  return agrees;
}

}  // namespace skel::test

#include "test/random/compare.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <ostream>

#include "test/random/operations.hpp"
#include "test/random/run.hpp"

namespace skel::test {
namespace {

Bits element(const Bytes& bytes, ScalarType type, std::size_t index) {
  Bits bits = 0;
  std::memcpy(&bits, &bytes[index * size_of(type)], size_of(type));
  return bits;
}

template <class T>
bool floats_agree(const Result& expected, Bits found_bits, std::size_t index) {
  const T wanted = from_bits<T>(element(expected.elements, expected.type, index));
  const T found = from_bits<T>(found_bits);
  if (std::isnan(wanted) || std::isnan(found)) return std::isnan(wanted) && std::isnan(found);
  if (expected.magnitudes.empty()) return false;
  // The language's bound for `float` sums, and as many ulps for `double`.
  constexpr double bound = 2e-5 * std::numeric_limits<T>::epsilon() / std::numeric_limits<float>::epsilon();
  const T magnitude = from_bits<T>(element(expected.magnitudes, expected.type, index));
  return std::abs(found - wanted) <= bound * magnitude + std::numeric_limits<T>::min();
}

/// Empty if there is none.
std::string describe_difference(const Result& expected, const Result& actual) {
  if (actual.is_spoiled && (expected.is_spoiled || expected.may_throw_needlessly)) return {};
  if (actual.is_spoiled != expected.is_spoiled)
    return fmt::format("{} {} IndexError\n", expected.name, actual.is_spoiled ? "throws" : "does not throw");
  const ScalarType type = expected.type;
  if (actual.type != type || actual.elements.size() != expected.elements.size())
    return fmt::format("{} has {} bytes of {}\n", expected.name, actual.elements.size(),
                       name_of(actual.type));
  const std::size_t size = expected.elements.size() / size_of(type);
  if (size == 0 ||
      std::memcmp(expected.elements.data(), actual.elements.data(), expected.elements.size()) == 0)
    return {};
  std::string examples;
  int count = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const Bits wanted = element(expected.elements, type, i);
    const Bits found = element(actual.elements, type, i);
    if (wanted == found || (type == ScalarType::F32 && floats_agree<float>(expected, found, i)) ||
        (type == ScalarType::F64 && floats_agree<double>(expected, found, i)))
      continue;
    // A `bool` that is neither 0 nor 1 must show as such.
    const ScalarType shown = type == ScalarType::Bool ? ScalarType::U8 : type;
    if (++count <= 4)
      examples +=
          fmt::format("  element {} is {}, not {}\n", i, literal(shown, found), literal(shown, wanted));
  }
  return count == 0
             ? ""
             : fmt::format("{} differs in {} of {} elements:\n{}", expected.name, count, size, examples);
}

/// Each is one change away from `program`, the boldest first.
std::vector<Program> simplifications(const Program& program) {
  std::vector<Program> simpler;
  const auto copy = [&]() -> Program& { return simpler.emplace_back(program); };
  for (std::size_t i = 0; program.runs.size() > 1 && i < program.runs.size(); ++i) {
    std::vector<Sizes>& runs = copy().runs;
    runs.erase(runs.begin() + static_cast<std::ptrdiff_t>(i));
  }
  if (program.has_bad_indices) copy().has_bad_indices = false;
  for (std::size_t i = 0; i < program.steps.size(); ++i)
    if (program.steps[i].fate != Fate::Dropped) copy().steps[i].fate = Fate::Dropped;
  for (std::size_t i = program.steps.size(); i-- > 0;) {
    const Step& step = program.steps[i];
    if (step.shortcut != Shortcut::None) continue;
    copy().steps[i].shortcut = Shortcut::FreshData;
    if (step.operation->role != Role::Source) copy().steps[i].shortcut = Shortcut::FirstOperand;
    if (step.depth > 1) copy().steps[i].depth = 1;
  }
  for (std::size_t i = 0; i < program.runs.size(); ++i)
    for (std::size_t axis = 0; axis < program.runs[i].extents.size(); ++axis)
      if (program.runs[i].extents[axis] > 1) copy().runs[i].extents[axis] /= 2;
  return simpler;
}

}  // namespace

std::optional<std::string> find_disagreement(const Program& program, std::ostream* log) {
  std::string report;
  for (const Sizes& sizes : program.runs) {
    Script on_reference(program, sizes);
    Script on_device(program, sizes);
    const auto listing = [&] {
      return fmt::format("With extents {}:\n{}", fmt::join(sizes.extents, " x "), on_reference.listing());
    };
    std::string faults;
    Device running = "reference";
    try {
      const std::vector<Result> expected = [&] {
        const DeviceScope scope(running);
        return run(program, on_reference);
      }();
      if (log != nullptr) *log << listing() << std::flush;
      running = current_device();
      const std::vector<Result> actual = program.compilation == Compilation::AheadOfTime
                                             ? run_general_plan(program, sizes)
                                             : run(program, on_device);
      for (std::size_t i = 0; i < expected.size(); ++i)
        faults += describe_difference(expected[i], actual.at(i));
    } catch (const std::exception& error) {
      faults = fmt::format("{} threw: {}\n", running.name(), error.what());
    }
    report += listing() + faults;
    if (!faults.empty()) return report;
  }
  return std::nullopt;
}

Program shrink(Program failing) {
  // Each try may compile kernels.
  constexpr int most_tries = 150;
  std::vector<Program> candidates = simplifications(failing);
  // After a success, the changes that have just failed are tried last.
  std::size_t next = 0;
  std::size_t untried = candidates.size();
  for (int tries = 0; tries < most_tries && untried > 0; ++tries) {
    next %= candidates.size();
    if (find_disagreement(candidates[next])) {
      failing = candidates[next];
      candidates = simplifications(failing);
      untried = candidates.size();
    } else {
      ++next;
      --untried;
    }
  }
  return failing;
}

}  // namespace skel::test

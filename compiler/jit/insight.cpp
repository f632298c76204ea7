#include "compiler/jit/insight.hpp"

#include <fmt/core.h>

#include "compiler/jit/compiler_thread.hpp"
#include "compiler/jit/drawing.hpp"
#include "compiler/jit/explain.hpp"
#include "compiler/jit/selection.hpp"
#include "compiler/split/residence.hpp"
#include "compiler/split/streaming.hpp"
#include "runtime/device/device.hpp"

namespace skel::jit {
namespace {

using Roots = std::span<graph::Node* const>;

/// What `show` makes of the plan that evaluating the roots would need, or nothing if they are all stored.
std::optional<std::string> inspect(Roots roots, const runtime::Target& target,
                                   const std::function<std::string(const Scheduled&)>& show) {
  graph::Signature signature;
  {
    const std::lock_guard lock(graph::graph_mutex());
    Selection selection;
    selection.choose(roots, Purpose::Store);
    if (selection.outputs().empty()) return std::nullopt;
    signature.describe(selection.nodes(), selection.outputs());
  }
  std::string text;
  on_compiler_thread([&] {
    symbolic::Algebra algebra;
    text = show(run_pipeline(signature, algebra, {target}));
  });
  return text;
}

std::string already_stored(const runtime::Device& device) {
  return fmt::format("No kernels on {}: the values are already stored.\n", device.name());
}

std::string explain_on_group(runtime::Group& group, Roots roots) {
  std::unique_lock lock(graph::graph_mutex());
  Selection selection;
  selection.choose(roots, Purpose::Store);
  std::string report =
      selection.outputs().empty() ? already_stored(group) : fmt::format("On {}\n", group.name());
  const split::Job job(selection.nodes(), selection.outputs());
  lock.unlock();
  split::Members members(group, &report);
  job.run(members);
  return report;
}

/// Nothing unless they would be streamed.
std::optional<std::string> explain_streaming(Roots roots) {
  std::unique_lock lock(graph::graph_mutex());
  Selection selection;
  selection.choose(roots, Purpose::Store);
  if (!selection.must_stream()) return std::nullopt;
  const split::Job job(selection.nodes(), selection.outputs());
  lock.unlock();
  runtime::Device& device = *roots.front()->device;
  std::string report =
      fmt::format("Streamed through {}, which has {} bytes free\n", device.name(), split::free_bytes(device));
  split::stream(job, device, &report);
  return report;
}

std::string explain_on_device(Roots roots) {
  const runtime::Device& device = *roots.front()->device;
  if (device.group()) return explain_on_group(*device.group(), roots);
  if (device.target().backend == runtime::Backend::Reference)
    return "No kernels: reference interprets each operation on its own.\n";
  const auto show = [&](const Scheduled& scheduled) { return describe_kernels(scheduled, device.name()); };
  return inspect(roots, device.target(), show).value_or(already_stored(device));
}

}  // namespace

std::string explain(Roots roots) {
  std::string text;
  for_each_device(roots, [&](Roots share) {
    const std::optional<std::string> streamed = explain_streaming(share);
    text += streamed ? *streamed : explain_on_device(share);
  });
  return text;
}

std::string draw(Roots roots) {
  Drawing drawing;
  for_each_device(roots, [&](Roots share) {
    const runtime::Device& device = *share.front()->device;
    const auto show = [&](const Scheduled& scheduled) {
      drawing.add_plan(scheduled, device.name());
      return "";
    };
    const bool is_one_plan = !device.group() && device.target().backend != runtime::Backend::Reference &&
                             !explain_streaming(share);
    if (!is_one_plan || !inspect(share, device.target(), show)) drawing.add_note(explain(share));
  });
  return drawing.text();
}

std::string emit(Stage stage, const runtime::Target& target, Roots roots) {
  std::string text;
  const auto show = [&](const Scheduled& scheduled) { return render(stage, scheduled, target); };
  for_each_device(roots, [&](Roots share) { text += inspect(share, target, show).value_or(""); });
  return text;
}

}  // namespace skel::jit

std::string skel::split::explain_on_member(std::span<graph::Node* const> roots) {
  return roots.empty() ? "" : jit::explain_on_device(roots);
}

#include "compiler/jit/evaluate.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <optional>

#include "compiler/graph/backlog.hpp"
#include "compiler/graph/borrowed.hpp"
#include "compiler/graph/trace.hpp"
#include "compiler/jit/plan_cache.hpp"
#include "compiler/jit/selection.hpp"
#include "compiler/reference/reference.hpp"
#include "compiler/split/host.hpp"
#include "compiler/split/residence.hpp"
#include "compiler/split/streaming.hpp"
#include "runtime/cache/disk_cache.hpp"
#include "runtime/device/device.hpp"
#include "runtime/interop/owners.hpp"
#include "runtime/trace/span.hpp"

namespace skel::jit {
namespace {

using graph::Kind;
using graph::Node;
using Lock = std::unique_lock<std::mutex>;

/// The working memory of an evaluation, kept for the next so that a cached plan runs with no allocation.
struct Workspace {
  Selection selection;
  PlanRequest request;
  std::vector<std::int64_t> values;
  std::vector<runtime::Buffer> slots;
  std::vector<bool> expendable;
  /// For each output.
  std::vector<bool> has_status;
};

/// Guarded by the graph's lock. Never destroyed, because global arrays may be evaluated at exit.
struct Shared {
  std::vector<std::unique_ptr<Workspace>> spare_workspaces;
  /// Signalled when nodes stop being in flight.
  std::condition_variable landed;
  int evaluations_in_flight = 0;
  int waiting_forks = 0;
};

Shared& shared() {
  static Shared& instance = *new Shared;
  return instance;
}

/// A child of `fork` has no other threads to finish what they began, so the fork waits for them. This runs
/// before the handlers that lock the graph and the runtime, because it is registered after them.
[[maybe_unused]] const int fork_handlers = [] {
  graph::graph_mutex();
  const auto drain = [] {
    Lock lock(graph::graph_mutex());
    ++shared().waiting_forks;
    shared().landed.wait(lock, [] { return shared().evaluations_in_flight == 0; });
  };
  const auto resume_parent = [] {
    const Lock lock(graph::graph_mutex());
    --shared().waiting_forks;
    shared().landed.notify_all();
  };
  const auto resume_child = [] {
    shared().waiting_forks = 0;
    // The old one counts waiters that the child lacks.
    std::construct_at(&shared().landed);
  };
  return pthread_atfork(drain, resume_parent, resume_child);
}();

/// Launches on the host are over when they return, so its statuses can be read without waiting.
bool is_known_to_be_good(const runtime::Buffer& status, const runtime::Device& device) {
  return status.size() != 0 && device.has_host_memory() &&
         static_cast<graph::Spoiled>(status.host_bytes().front()) == graph::Spoiled::Nothing;
}

/// One evaluation on one device. It holds the graph's lock but for compiling and launching, during which its
/// outputs are in flight, and other threads that need them wait.
class Evaluation {
 public:
  /// With a place it is on a member, within the group's evaluation, for which a `fork` already waits.
  explicit Evaluation(std::optional<split::Place> place = {}) : lock_(graph::graph_mutex()), place_(place) {
    auto& spares = shared().spare_workspaces;
    if (spares.empty()) {
      // With room for all to come back, so that the destructor cannot fail.
      spares.reserve(spares.capacity() + 1);
      spares.push_back(std::make_unique<Workspace>());
    }
    work_ = std::move(spares.back());
    spares.pop_back();
  }
  ~Evaluation() {
    if (!lock_) lock_.lock();
    if (is_in_flight_) land();
    work_->slots.clear();
    shared().spare_workspaces.push_back(std::move(work_));
  }
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;

  /// Returns whether the root went to `destination`, which is for `Purpose::CopyOut`.
  bool run(std::span<Node* const> roots, Purpose purpose, const runtime::Buffer& destination = {}) {
    const Selection& selection = select(roots, purpose);
    if (selection.outputs().empty()) return false;
    runtime::Device& device = *roots.front()->device;
    const bool may_stream = !place_ && split::can_stream(device);
    if (may_stream && selection.must_stream()) {
      stream(roots, purpose == Purpose::CopyOut ? Purpose::Store : purpose);
      return false;
    }
    take_off();
    if (device.group()) {
      run_on_group(*device.group());
      return false;
    }
    work_->has_status.clear();
    for (const Node* output : selection.outputs()) work_->has_status.push_back(output->is_fallible);
    if (device.target().backend == runtime::Backend::Reference) {
      work_->slots = reference::interpret(selection.nodes(), selection.outputs());
      store_outputs(0);
      return selection.has_foreign_output();
    }
    try {
      store_outputs(launch(device, destination));
      return selection.has_foreign_output();
    } catch (const MemoryError&) {
      if (!may_stream) throw;
    }
    if (!lock_) lock_.lock();
    land();
    work_->slots.clear();
    stream(roots, Purpose::Retry);
    return false;
  }

  split::Loan lend(std::span<Node* const> roots, const split::Loan::Choice& choose) {
    select(roots, Purpose::Lend);
    take_off();
    return run_on_group(*roots.front()->device->group(), roots, choose);
  }

 private:
  const Selection& select(std::span<Node* const> roots, Purpose purpose) {
    Selection& selection = work_->selection;
    shared().landed.wait(lock_, [&] {
      selection.choose(roots, purpose);
      return !selection.meets_node_in_flight() && (shared().waiting_forks == 0 || place_);
    });
    return selection;
  }

  void take_off() {
    work_->selection.commit();
    is_in_flight_ = true;
    ++shared().evaluations_in_flight;
  }

  split::Loan run_on_group(runtime::Group& group, std::span<Node* const> lent = {},
                           const split::Loan::Choice& choose = {}) {
    const Selection& selection = work_->selection;
    const split::Job job(selection.nodes(), selection.outputs(), lent);
    lock_.unlock();
    split::Members members(group);
    split::Job::Result result = job.run(members, choose);
    lock_.lock();
    land();
    for (std::size_t k = 0; Node * output : selection.outputs()) {
      output->has_fallible_parts = result.outputs[k]->is_fallible;
      output->parts = std::move(result.outputs[k++]);
      graph::store(*output, {}, {});
    }
    return std::move(result.loan);
  }

  void stream(std::span<Node* const> roots, Purpose purpose) {
    const Selection& selection = select(roots, purpose);
    if (selection.outputs().empty()) return;
    take_off();
    const split::Job job(selection.nodes(), selection.outputs());
    lock_.unlock();
    const std::vector<Handle> results = split::stream(job, *roots.front()->device);
    lock_.lock();
    land();
    for (std::size_t k = 0; Node * output : selection.outputs()) {
      const Node& result = *results[k++];
      output->is_on_host = result.is_on_host;
      graph::store(*output, result.buffer, result.status);
    }
  }

  /// Returns the slot of the first output.
  std::size_t launch(runtime::Device& device, const runtime::Buffer& destination) {
    auto& [selection, request, values, slots, expendable, has_status] = *work_;
    request.signature.describe(selection.nodes(), selection.outputs());
    request.device = &device.hardware();
    request.has_foreign_output = selection.has_foreign_output();
    request.place = place_.value_or(split::Place::First);
    SharedPlan plan = find_plan(request, values);
    if (!plan && runtime::has_disk_cache())
      request.portable.describe(selection.nodes(), selection.outputs(), graph::Signature::Naming::ByContents);
    expendable.clear();
    for (const Node* node : selection.nodes()) {
      if (node->kind != Kind::Stored) continue;
      expendable.push_back(!selection.survives(*node) && node->buffer.is_unique());
      slots.push_back(node->buffer);
    }
    for (const Node* node : selection.nodes())
      if (node->status.size() != 0) slots.push_back(node->status);
    const std::size_t input_count = slots.size();

    lock_.unlock();
    if (!plan) {
      const runtime::trace::Span span(runtime::trace::Category::Compile, "plan");
      plan = compile_plan(request, values);
    }
    slots.resize(plan->plan().slot_count);
    if (request.has_foreign_output) slots[input_count + selection.outputs().size() - 1] = destination;
    plan->run(device, values, slots, expendable);
    lock_.lock();
    return input_count;
  }

  void store_outputs(std::size_t slot) {
    land();
    // Operands first, since storing a node may free those beneath it.
    std::size_t status = slot + work_->has_status.size();
    for (std::size_t k = 0; Node * output : work_->selection.kept_outputs()) {
      runtime::Buffer own_status =
          work_->has_status[k++] ? std::move(work_->slots[status++]) : runtime::Buffer();
      if (is_known_to_be_good(own_status, *output->device)) own_status = {};
      graph::store(*output, std::move(work_->slots[slot++]), std::move(own_status));
    }
  }

  void land() {
    for (Node* output : work_->selection.kept_outputs()) output->in_flight = false;
    is_in_flight_ = false;
    --shared().evaluations_in_flight;
    shared().landed.notify_all();
  }

  runtime::OwnersKept owners_kept_;
  Lock lock_;
  std::optional<split::Place> place_;
  std::unique_ptr<Workspace> work_;
  bool is_in_flight_ = false;
};

}  // namespace

void forbid_in_trace() {
  if (graph::Trace::active())
    throw Error("a function that is compiled ahead of time cannot evaluate or read an array");
}

void evaluate(std::span<Node* const> roots) {
  forbid_in_trace();
  for_each_device(roots, [](std::span<Node* const> share) { Evaluation().run(share, Purpose::Store); });
}

split::Memory unchecked_memory_of(Node& root) {
  forbid_in_trace();
  Evaluation evaluation;
  evaluation.run(std::array{&root}, Purpose::Store);
  return {root.buffer, root.status};
}

split::SharedParts parts_of(Node& root) {
  forbid_in_trace();
  Evaluation evaluation;
  evaluation.run(std::array{&root}, Purpose::Store);
  return root.parts;
}

split::Loan lend(std::span<Node* const> roots, const split::Loan::Choice& choose) {
  forbid_in_trace();
  return Evaluation().lend(roots, choose);
}

bool compute_into(Node& root, const runtime::Buffer& destination) {
  forbid_in_trace();
  // Stores take an element to be aligned to its size, which in C++ a complex one need not be.
  if (static_cast<std::uintptr_t>(destination.native()) % size_of(root.type) != 0) return false;
  return Evaluation().run(std::array{&root}, Purpose::CopyOut, destination);
}

}  // namespace skel::jit

void skel::split::evaluate_on_member(std::span<graph::Node* const> roots, Place place) {
  jit::Evaluation(place).run(roots, jit::Purpose::Store);
}

void skel::graph::flush(Node& node) { jit::Evaluation().run(std::array{&node}, jit::Purpose::Flush); }

#include "compiler/split/pipeline.hpp"

#include <fmt/core.h>

#include <deque>

#include "compiler/graph/record.hpp"
#include "compiler/split/members.hpp"
#include "compiler/split/nodes.hpp"
#include "compiler/split/regions.hpp"
#include "compiler/split/residence.hpp"

namespace skel::split {
namespace {

using runtime::Channel;

/// One is copied in, one computed and one copied out, and kernels may need as much again between them.
constexpr std::size_t chunks_on_device = 4;

std::size_t bytes_in(const Box& box, ScalarType type) {
  return static_cast<std::size_t>(std::min(box.volume() * size_of(type), 0x1p53));
}

/// The copies that fill memory for `frame` with the elements of `box`, where the array repeats.
void gather_rows(const graph::Node& array, const Box& frame, const Box& box,
                 std::vector<runtime::Rows>& copies) {
  Box source = box;
  for (int axis = 0; axis < box.rank(); ++axis) {
    const std::int64_t extent = array.shape[axis];
    source[axis] = box[axis] - floor_divide(box[axis].begin, extent) * extent;
    if (source[axis].end <= extent) continue;
    const std::int64_t seam = box[axis].begin + extent - source[axis].begin;
    gather_rows(array, frame, box.with(axis, {box[axis].begin, seam}), copies);
    return gather_rows(array, frame, box.with(axis, {seam, box[axis].end}), copies);
  }
  for (const runtime::Rows& rows :
       rows_of(Box(box.shape()), Box(array.shape).within(source), frame.within(box), size_of(array.type)))
    copies.push_back(rows);
}

class Pipeline {
 public:
  Pipeline(runtime::Device& device, const Steps& steps, const Phase& phase, std::string* report)
      : device_(device), steps_(steps), demand_(phase.demand), targets_(phase.targets), report_(report) {
    for (std::size_t chunk = 0; chunk < steps.members(); ++chunk)
      if (std::ranges::any_of(targets_,
                              [&](std::size_t target) { return share_of(steps[target], chunk).has_value(); }))
        busy_.push_back(chunk);
  }

  /// No memory may go while a copy uses it.
  ~Pipeline() {
    if (!under_way_.empty()) try {
        finish_copies();
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): another error is on its way out.
      }
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  std::vector<SharedParts> run() {
    const std::size_t inward_bytes = measure();
    for (const std::size_t target : targets_) wholes_.push_back(allocate(steps_[target]));
    statuses_.resize(targets_.size());
    report_ ? rehearse(inward_bytes) : pump();
    std::vector<SharedParts> results;
    for (std::size_t k = 0; k < targets_.size(); ++k) {
      wholes_[k]->status = worst_of(statuses_[k]);
      results.push_back(std::make_shared<const Parts>(
          Parts{steps_[targets_[k]].partition, {wholes_[k]}, wholes_[k]->status.size() != 0}));
    }
    return results;
  }

 private:
  struct Upload {
    runtime::Buffer from;
    runtime::Buffer to;
    std::vector<runtime::Rows> copies;
  };

  struct Chunk {
    std::size_t number;
    std::vector<Upload> uploads;
    std::vector<Handle> prerequisites;
    /// For each target. It is null if the chunk has no share.
    std::vector<Handle> results;
    runtime::Event arrived;
    runtime::Event left;
  };

  /// What every member of a group would hold, the first chunk computes alone.
  static std::optional<Box> share_of(const Step& step, std::size_t chunk) {
    if (step.partition.kind == Partition::Kind::Copy && chunk > 0) return std::nullopt;
    return step.partition.owned(step->shape, chunk);
  }

  static const Handle& whole_of(const Step& step) { return step.parts->nodes.front(); }

  static bool needs_copy(const Step& step, const Box& box) {
    return whole_of(step)->is_on_host || !Box(step->shape).contains(box);
  }

  /// Whether the chunk of that turn reads just that box too.
  bool is_read_at(std::size_t turn, const Step& step, const Box& box) const {
    return turn < busy_.size() && std::ranges::count(demand_.of(step->position, busy_[turn]), box) != 0;
  }

  /// The bytes that will come from the host. Throws `MemoryError` if some chunk cannot fit.
  std::size_t measure() const {
    std::size_t inward_bytes = 0;
    const std::size_t room = free_bytes(device_);
    for (std::size_t turn = 0; turn < busy_.size(); ++turn) {
      std::size_t needed = 0;
      std::pair<std::size_t, std::size_t> largest;
      const auto count = [&](const Step& step, const Box& box) {
        const std::size_t bytes = bytes_in(box, step->type);
        needed += bytes;
        largest = std::max(largest, {bytes, step->position});
        return bytes;
      };
      for (std::size_t position = 0; position < steps_.size(); ++position) {
        const Step& step = steps_[position];
        for (const Box& box : demand_.of(position, busy_[turn])) {
          if (!step.is_stored() || !needs_copy(step, box)) continue;
          const std::size_t bytes = count(step, box);
          if (whole_of(step)->is_on_host && !is_read_at(turn - 1, step, box)) inward_bytes += bytes;
        }
      }
      for (const std::size_t target : targets_)
        if (const std::optional<Box> share = share_of(steps_[target], busy_[turn]))
          count(steps_[target], *share);
      if (needed > room)
        throw MemoryError(fmt::format(
            "out of memory on {}: this cannot be streamed, since it needs {} bytes at once, {} of them for "
            "{}, and {} are free. "
            "A sort needs whole rows, a gather all of its source, and a filter or a scatter all of its input",
            device_.name(), needed, largest.first, array_text(*steps_[largest.second].node), room));
    }
    return inward_bytes;
  }

  Handle allocate(const Step& step) const {
    const std::size_t spare_bytes = chunks_on_device * steps_.chunk_bytes();
    const bool is_handed_on = steps_.is_handed_on(step);
    if (!report_ && !is_handed_on) return allocate_array(step->type, step->shape, device_, spare_bytes);
    Handle whole = graph::stored(step->type, step->shape, device_, memory_for(bytes_of(*step.node)));
    whole->is_on_host = !is_handed_on && !has_room(device_, bytes_of(*step.node), spare_bytes);
    return whole;
  }

  runtime::Buffer memory_for(std::size_t bytes) const {
    return report_ ? runtime::Buffer() : device_.allocate(bytes);
  }

  Region fetch(const Step& step, const Box& box, Chunk& chunk) {
    const Handle& whole = whole_of(step);
    if (!needs_copy(step, box)) return {Box(step->shape), whole};
    for (const auto& [position, region] : kept_)
      if (position == step->position && region.box == box) return region;
    Upload upload{whole->buffer, memory_for(bytes_in(box, step->type))};
    Handle piece = graph::stored(step->type, box.shape(), device_, upload.to);
    piece->status = whole->status;
    if (!report_) gather_rows(*whole, box, box, upload.copies);
    if (whole->is_on_host)
      chunk.uploads.push_back(std::move(upload));
    else
      for (const runtime::Rows& rows : upload.copies) device_.copy(upload.to, upload.from, rows);
    return {box, std::move(piece)};
  }

  /// Makes the chunk's graph.
  void prepare(std::size_t turn) {
    Chunk& chunk = under_way_.emplace_back(Chunk{.number = busy_[turn]});
    Regions regions(steps_, chunk.number, device_);
    std::vector<std::pair<std::size_t, Region>> for_next;
    for (std::size_t position = 0; position < steps_.size(); ++position) {
      const Step& step = steps_[position];
      for (const Box& box : demand_.of(position, chunk.number)) {
        if (!step.is_stored()) {
          regions.compute(step, box);
          continue;
        }
        Region region = fetch(step, box, chunk);
        if (is_read_at(turn + 1, step, box)) for_next.emplace_back(position, region);
        regions.add(step, std::move(region));
      }
      if (const auto target = std::ranges::find(targets_, position);
          target != targets_.end() && steps_.is_handed_on(step))
        regions.add(step, {Box(step->shape), wholes_[target - targets_.begin()]});
    }
    for (const std::size_t target : targets_) {
      const std::optional<Box> share = share_of(steps_[target], chunk.number);
      chunk.results.push_back(share ? regions.exactly(steps_[target].node, *share) : Handle());
    }
    chunk.prerequisites = regions.prerequisites();
    kept_ = std::move(for_next);
  }

  void send(Chunk& chunk) {
    if (chunk.uploads.empty()) return;
    // The pool's memory may still be in use by what is queued.
    device_.await(device_.mark(), Channel::Inward);
    for (const auto& [from, to, copies] : chunk.uploads)
      for (const runtime::Rows& rows : copies)
        device_.start_write(to, from.host_bytes(), rows, Channel::Inward);
    chunk.arrived = device_.mark(Channel::Inward);
  }

  void compute(Chunk& chunk) {
    device_.await(chunk.arrived);
    chunk.uploads.clear();
    const Place place = place_of(chunk.number, steps_.members());
    if (!chunk.prerequisites.empty()) evaluate_on_member(present(chunk.prerequisites), place);
    evaluate_on_member(present(chunk.results), place);
  }

  void deliver(Chunk& chunk) {
    const bool leaves = std::ranges::any_of(wholes_, [](const Handle& whole) { return whole->is_on_host; });
    if (leaves) device_.await(device_.mark(), Channel::Outward);
    for (std::size_t k = 0; k < targets_.size(); ++k) {
      if (!chunk.results[k]) continue;
      const graph::Node& whole = *wholes_[k];
      const auto [values, status] = memory_of(chunk.results[k]);
      if (status.size() != 0) statuses_[k].push_back(status);
      const Box share = *share_of(steps_[targets_[k]], chunk.number);
      for (const runtime::Rows& rows : rows_of(share, share, Box(whole.shape), size_of(whole.type))) {
        if (whole.is_on_host)
          device_.start_read(values, whole.buffer.host_bytes(), rows, Channel::Outward);
        else
          device_.copy(whole.buffer, values, rows);
      }
    }
    if (leaves) chunk.left = device_.mark(Channel::Outward);
  }

  /// A chunk is sent before the one ahead of it is computed, so that its copies need not wait for that.
  void pump() {
    for (std::size_t turn = 0; turn <= busy_.size(); ++turn) {
      const bool has_next = turn < busy_.size();
      if (has_next) {
        prepare(turn);
        send(under_way_.back());
      }
      if (turn == 0) continue;
      Chunk& current = under_way_.end()[has_next ? -2 : -1];
      compute(current);
      deliver(current);
      if (turn == 1) continue;
      device_.await(under_way_.front().left);
      under_way_.pop_front();
    }
    finish_copies();
    under_way_.clear();
  }

  void finish_copies() {
    if (report_) return;
    device_.stream(Channel::Inward).synchronize();
    device_.stream(Channel::Outward).synchronize();
  }

  /// Empty if nothing is spoiled.
  runtime::Buffer worst_of(std::span<const runtime::Buffer> statuses) {
    std::pair<graph::Spoiled, runtime::Buffer> worst{graph::Spoiled::Nothing, {}};
    for (const runtime::Buffer& status : statuses) {
      graph::Spoiled extent{};
      device_.read(status, std::as_writable_bytes(std::span(&extent, 1)));
      if (extent > worst.first) worst = {extent, status};
    }
    return worst.second;
  }

  void rehearse(std::size_t inward_bytes) {
    *report_ += fmt::format("pass: {} chunk{}, which copy {} bytes from the host\n", busy_.size(),
                            busy_.size() == 1 ? "" : "s", inward_bytes);
    prepare(busy_.size() / 2);
    *report_ += labelled("  each: ", explain_on_member(present(under_way_.back().results)));
    for (const Handle& whole : wholes_)
      *report_ +=
          fmt::format("  stores: {}, on the {}\n", array_text(*whole), whole->is_on_host ? "host" : "device");
  }

  runtime::Device& device_;
  const Steps& steps_;
  const Demand& demand_;
  std::span<const std::size_t> targets_;
  std::string* report_;
  /// The chunks that have a share of some target, in the order of their turns.
  std::vector<std::size_t> busy_;
  /// For each target.
  std::vector<Handle> wholes_;
  std::vector<std::vector<runtime::Buffer>> statuses_;
  /// What the last chunk fetched of each step, if the next reads it too.
  std::vector<std::pair<std::size_t, Region>> kept_;
  std::deque<Chunk> under_way_;
};

}  // namespace

std::vector<SharedParts> run_in_turn(runtime::Device& device, const Steps& steps, const Phase& phase,
                                     std::string* report) {
  return Pipeline(device, steps, phase, report).run();
}

}  // namespace skel::split

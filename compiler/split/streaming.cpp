#include "compiler/split/streaming.hpp"

#include <fmt/core.h>

#include "compiler/graph/backlog.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/split/lower.hpp"
#include "compiler/split/nodes.hpp"
#include "compiler/split/pipeline.hpp"
#include "compiler/split/residence.hpp"
#include "runtime/cpu/float_environment.hpp"

namespace skel::split {
namespace {

using graph::Kind;
using graph::Node;

/// Beyond this, copies are no faster, and the first and last chunks overlap nothing for longer.
constexpr std::size_t largest_chunk_bytes = std::size_t{128} << 20;
constexpr std::size_t most_chunks = 8192;
/// If kernels need more memory between them than was guessed, chunks become this much smaller.
constexpr std::size_t refinement = 8;

/// For a chunk's inputs and outputs together. Three chunks are on the device at once, and the pool keeps
/// only a quarter of it for reuse.
std::size_t choose_chunk_bytes(runtime::Device& device) {
  return std::clamp<std::size_t>(std::min(free_bytes(device) / 8, device.pool().limits().total / 16), 1,
                                 largest_chunk_bytes);
}

/// What would be in memory if the job ran whole, but for that which is on the device already.
std::size_t bytes_to_stream(const Job& job) {
  std::size_t bytes = 0;
  for (const Handle& node : job.nodes())
    if (node->is_on_host || node->kind == Kind::Scan || node->kind == Kind::Sort) bytes += bytes_of(*node);
  for (const std::uint32_t output : job.outputs()) bytes += bytes_of(*job.nodes()[output]);
  return bytes;
}

/// Any chunk can read any of a stored array, so its partition only guides where its readers are computed.
SharedParts as_parts(const Node& input, std::size_t chunks, std::size_t chunk_bytes) {
  Handle whole = graph::stored(input.type, input.shape, *input.device, {});
  whole->buffer = input.buffer;
  whole->status = input.status;
  whole->is_on_host = input.is_on_host;
  const bool is_small = !input.is_on_host && bytes_of(input) <= chunk_bytes / 16;
  return std::make_shared<const Parts>(
      Parts{is_small ? Partition::copy() : Partition::usual(input.shape, std::vector(chunks, 1)),
            {std::move(whole)},
            input.status.size() != 0});
}

std::vector<Handle> stream_in_chunks(const Job& job, runtime::Device& device, std::size_t chunks,
                                     std::string* report) {
  const std::size_t chunk_bytes = choose_chunk_bytes(device);
  for (const Handle& node : job.nodes())
    if (node->kind == Kind::Stored && bytes_of(*node) != 0)
      node->parts = as_parts(*node, chunks, chunk_bytes);
  Steps steps(std::vector(chunks, 1), chunk_bytes);
  const std::vector<Handle> images = lower(job.nodes(), steps);
  for (const std::uint32_t output : job.outputs())
    steps[images[output]].is_output = steps[images[output]].is_kept = true;

  while (const std::optional<Phase> phase = next_phase(steps)) {
    std::vector<SharedParts> results = run_in_turn(device, steps, *phase, report);
    retire(steps, *phase);
    for (std::size_t k = 0; k < results.size(); ++k) steps[phase->targets[k]].parts = std::move(results[k]);
  }
  std::vector<Handle> outputs;
  for (const std::uint32_t output : job.outputs())
    outputs.push_back(steps[images[output]].parts->nodes.front());
  return outputs;
}

}  // namespace

std::vector<Handle> stream(const Job& job, runtime::Device& device, std::string* report) {
  const graph::Unflushed unflushed;
  const MathScope as_written{Math::precise};
  const runtime::DefaultFloatEnvironment environment;
  const std::size_t chunks =
      std::clamp<std::size_t>(bytes_to_stream(job) / choose_chunk_bytes(device) + 1, 2, most_chunks);
  try {
    return stream_in_chunks(job, device, chunks, report);
  } catch (const MemoryError&) {
    if (report || chunks == most_chunks) throw;
  }
  return stream_in_chunks(job, device, std::min(chunks * refinement, most_chunks), report);
}

}  // namespace skel::split

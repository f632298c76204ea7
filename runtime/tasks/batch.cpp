#include "runtime/tasks/batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtime/buffers/storage.hpp"
#include "runtime/cpu/cpu_device.hpp"
#include "runtime/trace/span.hpp"
#include "skel/error.hpp"

namespace skel::runtime::tasks {
namespace {

constexpr std::size_t largest_packed_slice = std::size_t{16} << 10;

std::uintptr_t address_of(std::span<std::byte> memory) {
  return reinterpret_cast<std::uintptr_t>(memory.data());
}

Range addresses_of(std::span<std::byte> memory) {
  return {address_of(memory), address_of(memory) + memory.size()};
}

trace::Span trace_step(std::string_view step, const Job& job) {
  return {trace::Category::Task, trace::is_on ? fmt::format("{} {}", step, job.describe()) : ""};
}

/// Applies the invalid flag, which comes before anything is uploaded.
void invalidate_buffers(const Job& job) {
  for (const KernelArgument& argument : job.arguments)
    if (const auto& [storage, offset, bytes] = argument.parts().buffer;
        argument.parts().is_invalid && storage && storage->is_registered())
      storage->invalidate({offset, offset + bytes});
}

void send_buffers(const Job& job, Device& device) {
  for (const KernelArgument& argument : job.arguments)
    if (const detail::BufferPart& part = argument.parts().buffer;
        part.bytes != 0 && is_sent(argument.parts()) && !part.storage->is_wrapped())
      part.storage->acquire(device, range_of(part), Use::Read);
}

void return_buffer(const ArgumentParts& argument) {
  Storage& storage = *argument.buffer.storage;
  const Range range = range_of(argument.buffer);
  // A buffer's values last, whatever becomes of its copies.
  if (is_returned(argument) || (argument.is_done && !storage.is_registered()))
    storage.acquire_home(range, Use::Read);
  // Its owner may use wrapped memory on a queue of their own.
  if (storage.is_wrapped()) storage.home().synchronize();
  if (argument.is_done) storage.invalidate(range);
}

}  // namespace

template <class Step>
void Batch::for_each_job(const Step& step) noexcept {
  auto first = slices_.begin();
  for (Job* job : jobs) {
    const auto last =
        std::find_if(first, slices_.end(), [&](const Slice& slice) { return slice.job != job; });
    try {
      if (!job->error) step(*job, std::span(first, last));
    } catch (...) {
      job->error = std::current_exception();
    }
    first = last;
  }
}

void Batch::fail_all() noexcept {
  for (Job* job : jobs)
    if (!job->error) job->error = std::current_exception();
}

void Batch::start() noexcept {
  try {
    list_slices();
    pack();
  } catch (const MemoryError&) {
    for (Job* job : jobs) job->lacks_memory = true;
    return fail_all();
  } catch (...) {
    return fail_all();
  }
  for_each_job([&](Job& job, std::span<Slice> slices) { launch(job, slices); });
  try {
    if (device_parcel_.size() != 0)
      device_.start_read(device_parcel_, host_parcel_.host_bytes(),
                         {.length = returned_.size(), .from = {returned_.begin}, .to = {returned_.begin}});
    end_ = device_.mark();
  } catch (...) {
    fail_all();
  }
}

void Batch::list_slices() {
  for (Job* job : jobs) {
    for (std::size_t i = 0; i < job->arguments.size(); ++i) {
      const ArgumentParts& argument = job->arguments[i].parts();
      if (argument.host.empty()) continue;
      const bool is_written = job->kernel && !job->kernel->signature->parameters[i].is_read_only;
      slices_.push_back({.job = job,
                         .index = i,
                         .host = argument.host,
                         .is_sent = is_sent(argument),
                         .is_returned = is_returned(argument) && is_written,
                         .is_packed = argument.host.size() <= largest_packed_slice});
    }
  }
}

void Batch::pack() {
  std::size_t used = 0;
  const auto lay_out = [&](bool is_sent, bool is_returned) {
    for (Slice& slice : slices_) {
      if (!slice.is_packed || slice.is_sent != is_sent || slice.is_returned != is_returned) continue;
      slice.offset = (used + buffer_alignment - 1) / buffer_alignment * buffer_alignment;
      used = slice.offset + slice.host.size();
    }
    return used;
  };
  returned_.begin = lay_out(true, false);
  const std::size_t sent_bytes = lay_out(true, true);
  returned_.end = lay_out(false, true);
  const std::size_t bytes = lay_out(false, false);
  if (bytes == 0) return;
  // Few sizes, so that batches reuse each other's parcels: drivers are slow to allocate.
  host_parcel_ = device_.host_pool().allocate(std::bit_ceil(bytes));
  for (const Slice& slice : slices_)
    if (slice.is_packed && slice.is_sent) std::ranges::copy(slice.host, in_parcel(slice).begin());
  if (!has_addresses(device_)) return;
  device_parcel_ = device_.allocate(device_.has_host_memory() ? bytes : host_parcel_.size());
  device_.start_write(device_parcel_, host_parcel_.host_bytes(), {.length = sent_bytes});
}

std::span<std::byte> Batch::in_parcel(const Slice& slice) const {
  return host_parcel_.host_bytes().subspan(slice.offset, slice.host.size());
}

/// Whether the kernel could not tell the host's memory from a copy of it.
bool Batch::may_stay_on_host(const Slice& slice, const Parameter& parameter) const {
  if (&device_ != &cpu_device() || address_of(slice.host) % parameter.type.alignment != 0) return false;
  if (!slice.is_returned && !parameter.is_read_only) return false;
  return std::ranges::none_of(slices_, [&](const Slice& other) {
    return &other != &slice && (slice.is_returned || other.is_returned) &&
           addresses_of(other.host).overlaps(addresses_of(slice.host));
  });
}

NativeMemory Batch::place(Slice& slice, const Parameter* parameter) {
  if (slice.is_packed && has_addresses(device_)) return device_parcel_.native() + slice.offset;
  if (parameter && may_stay_on_host(slice, *parameter)) return NativeMemory{address_of(slice.host)};
  slice.memory = device_.allocate(slice.host.size());
  if (slice.is_sent)
    device_.start_write(slice.memory, slice.is_packed ? in_parcel(slice) : slice.host,
                        {.length = slice.host.size()});
  return slice.memory.native();
}

void Batch::launch(Job& job, std::span<Slice> slices) {
  const trace::Span span = trace_step("start", job);
  RawKernel* const kernel = job.kernel ? &job.kernel->on(position) : nullptr;
  if (kernel && &kernel->signature() != job.kernel->signature)
    check_arguments(kernel->signature(), job.arguments);
  try {
    invalidate_buffers(job);
    if (!kernel) {
      send_buffers(job, device_);
      for (Slice& slice : slices) place(slice, nullptr);
      return;
    }
    job.bindings.bind(device_, *job.kernel->signature, job.arguments);
    for (Slice& slice : slices)
      job.bindings.bind_memory(
          slice.index, {place(slice, &kernel->signature().parameters[slice.index]), slice.host.size()});
  } catch (const MemoryError& error) {
    job.lacks_memory = true;
    throw MemoryError(fmt::format("{}: {}", job.describe(), error.what()));
  }
  if (!is_empty(job.grid)) launch_traced(*kernel, device_, job.grid, job.bindings.raw());
  for (const Slice& slice : slices)
    if (slice.is_packed && slice.is_returned && slice.memory.size() != 0)
      device_.start_read(slice.memory, in_parcel(slice), {.length = slice.host.size()});
}

Claims::Tasks Batch::wholly_queued() const {
  const auto awaits_delivery = [](const KernelArgument& given) {
    const ArgumentParts& argument = given.parts();
    return is_returned(argument) || argument.is_done ||
           (argument.buffer.storage && argument.buffer.storage->is_wrapped());
  };
  Claims::Tasks queued;
  for (const Job* job : jobs)
    if (!job->error && !job->bindings.has_stand_ins() &&
        std::ranges::none_of(job->arguments, awaits_delivery))
      queued.push_back(job->completion);
  return queued;
}

void Batch::finish() noexcept {
  try {
    end_.wait();
    // Copies that were queued for a job that then failed may still be reading the host's memory.
    if (std::ranges::any_of(jobs, [](const Job* job) { return job->error != nullptr; }))
      device_.synchronize();
  } catch (...) {
    fail_all();
  }
  for_each_job([&](Job& job, std::span<Slice> slices) { deliver(job, slices); });
  for (Job* job : jobs) job->bindings.clear();
  slices_.clear();
  host_parcel_ = device_parcel_ = {};
  end_ = {};
}

void Batch::deliver(Job& job, std::span<Slice> slices) {
  const trace::Span span = trace_step("deliver", job);
  for (const Slice& slice : slices) {
    if (!slice.is_returned) continue;
    if (slice.is_packed)
      std::ranges::copy(in_parcel(slice), slice.host.begin());
    else if (slice.memory.size() != 0)
      device_.read(slice.memory, slice.host);
  }
  job.bindings.write_back();
  for (const KernelArgument& argument : job.arguments)
    if (argument.parts().buffer.bytes != 0) return_buffer(argument.parts());
}

}  // namespace skel::runtime::tasks

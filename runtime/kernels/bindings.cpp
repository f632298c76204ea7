#include "runtime/kernels/bindings.hpp"

#include <algorithm>

#include "runtime/buffers/storage.hpp"
#include "runtime/device/copy.hpp"

namespace skel::runtime {
namespace {

bool is_buffer(const ArgumentParts& argument) {
  return argument.form == ArgumentForm::Buffer && argument.buffer.bytes != 0;
}

bool overlap(const detail::BufferPart& a, const detail::BufferPart& b) {
  return a.storage == b.storage && range_of(a).overlaps(range_of(b));
}

}  // namespace

void Bindings::bind(Device& device, const KernelSignature& kernel,
                    std::span<const KernelArgument> arguments) {
  clear();
  device_ = &device;
  kernel_ = &kernel;
  arguments_ = arguments;
  raw_.assign(arguments.size(), RawMemory{});
  // Writers come first, because a write may move a buffer away from the arrays that share it.
  for (const bool is_turn_of_writers : {true, false}) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const ArgumentParts& argument = arguments[i].parts();
      if (argument.form == ArgumentForm::Value)
        raw_[i] = std::as_bytes(std::span(argument.value));
      else if (argument.form == ArgumentForm::Local)
        raw_[i] = LocalBytes{argument.local_count * argument.type.size};
      else if (is_buffer(argument))
        if (const Use use = use_of(argument, kernel.parameters[i]); (use != Use::Read) == is_turn_of_writers)
          bind_buffer(i, use);
    }
  }
}

void Bindings::bind_buffer(std::size_t index, Use use) {
  const detail::BufferPart& part = arguments_[index].parts().buffer;
  const auto is_alias = [&](const KernelArgument& other) {
    return &other != &arguments_[index] && overlap(other.parts().buffer, part);
  };
  if (use == Use::Overwrite && std::ranges::any_of(arguments_, is_alias)) use = Use::Update;

  Storage& storage = *part.storage;
  Device& source_device = storage.is_wrapped() ? storage.home() : *device_;
  Buffer source = storage.acquire(source_device, range_of(part), use);
  const NativeMemory place = source.native() + part.offset;
  const bool is_usable =
      has_addresses(*device_)
          ? static_cast<std::uintptr_t>(place) %
                    std::min<std::size_t>(kernel_->parameters[index].type.alignment, buffer_alignment) ==
                0
          : part.offset == 0;
  if (is_usable && &source_device == device_) {
    raw_[index] = RawMemory{place, part.bytes};
    held_.reserve(arguments_.size());
    held_.push_back(std::move(source));
  } else {
    raw_[index] = RawMemory{stand_in_for(index, use, source_device, std::move(source)), part.bytes};
  }
}

NativeMemory Bindings::stand_in_for(std::size_t index, Use use, Device& source_device, Buffer source) {
  const detail::BufferPart& part = arguments_[index].parts().buffer;
  for (const StandIn& other : stand_ins_)
    if (other.part->storage == part.storage && range_of(*other.part) == range_of(part))
      return other.memory.native();
  // Writing the copy back would undo what the kernel wrote through the other.
  for (std::size_t i = 0; use != Use::Read && i < arguments_.size(); ++i)
    if (const ArgumentParts& other = arguments_[i].parts();
        is_buffer(other) && overlap(other.buffer, part) && range_of(other.buffer) != range_of(part) &&
        use_of(other, kernel_->parameters[i]) != Use::Read)
      reject_argument(*kernel_, index,
                      "it overlaps another argument in part, and the kernel may write both; make one const");
  Buffer memory = device_->allocate(part.bytes);
  if (use != Use::Overwrite)
    copy({&source_device, source, device_, memory, {.length = part.bytes, .from = {part.offset}}});
  return stand_ins_.emplace_back(StandIn{&part, use, &source_device, std::move(source), std::move(memory)})
      .memory.native();
}

void Bindings::write_back() const {
  for (const auto& [part, use, source_device, source, memory] : stand_ins_)
    if (use != Use::Read)
      copy({device_, memory, source_device, source, {.length = part->bytes, .to = {part->offset}}});
}

void Bindings::clear() {
  held_.clear();
  stand_ins_.clear();
}

}  // namespace skel::runtime

#pragma once

#include "runtime/cuda/context.hpp"
#include "runtime/device/stream.hpp"

namespace skel::runtime::cuda {

class CudaStream final : public Stream {
 public:
  CudaStream(Context& context, Channel channel) : context_(context), channel_(channel) {}

  void write(const Buffer& to, std::span<const std::byte> from, const Rows& rows, Blocking blocking) override;
  void read(const Buffer& from, std::span<std::byte> to, const Rows& rows, Blocking blocking) override;
  void copy(const Buffer& to, const Buffer& from, const Rows& rows) override;
  void fill(const Buffer& to, std::size_t offset, std::size_t bytes,
            std::span<const std::byte> pattern) override;
  Event mark() override;
  void await(const Event& event) override;
  void synchronize() override;

 private:
  bool can_stage(const Rows& rows, Blocking blocking) const {
    return blocking == Blocking::Yes && rows.count == 1 && channel_ == Channel::Main;
  }
  void queue_copy(CopySide to, CopySide from, const Rows& rows);

  Context& context_;
  Channel channel_;
};

}  // namespace skel::runtime::cuda

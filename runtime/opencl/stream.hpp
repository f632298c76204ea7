#pragma once

#include "runtime/device/stream.hpp"
#include "runtime/opencl/queue.hpp"

namespace skel::runtime::opencl {

class OpenClStream final : public Stream {
 public:
  OpenClStream(Queue& queue, Channel channel) : queue_(queue), channel_(channel) {}

  void write(const Buffer& to, std::span<const std::byte> from, const Rows& rows, Blocking blocking) override;
  void read(const Buffer& from, std::span<std::byte> to, const Rows& rows, Blocking blocking) override;
  void copy(const Buffer& to, const Buffer& from, const Rows& rows) override;
  void fill(const Buffer& to, std::size_t offset, std::size_t bytes,
            std::span<const std::byte> pattern) override;
  Event mark() override;
  void await(const Event& event) override;
  void synchronize() override;

 private:
  cl_command_queue handle() const;

  Queue& queue_;
  Channel channel_;
};

}  // namespace skel::runtime::opencl

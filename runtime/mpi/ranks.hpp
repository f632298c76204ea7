#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <span>

#include "runtime/mpi/library.hpp"

namespace skel::runtime {

/// All ranks of the job, on a communicator of skel's own.
///
/// A rank waits for the others only in `together`, or for messages that `together` has just shown all ranks
/// to be ready for. A rank that ends takes part in one more, to say so. So no rank waits for one that has
/// failed or gone. A failure of MPI itself aborts the job.
class Ranks {
 public:
  /// Bytes for or from another rank.
  struct Message {
    int rank;
    std::span<std::byte> bytes;
  };

  /// Collective on first use. Loads MPI, and starts it unless the program has. Throws `DeviceError`.
  static Ranks& world();

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Calls `work`, waits for the others, and throws the first failed rank's error on all. `call` sums up what
  /// the ranks are about to do, which must be the same. `work` may call this too.
  void together(std::uint64_t call, const std::function<void()>& work);

  /// Messages between two ranks are matched in order.
  void exchange(std::span<const Message> sent, std::span<const Message> received);
  /// Gives all ranks the bytes of the message's.
  void broadcast(const Message& message);

 private:
  /// Ranks vote by taking the least of each word.
  enum Word : std::uint8_t { Call, InvertedCall, FailedRank, EndedRank, word_count };
  using Ballot = std::array<std::int64_t, word_count>;

  Ranks();
  mpi::Request start_vote(const Ballot& own);
  [[noreturn]] void spread(int failed_rank, const std::exception_ptr& own_error);
  /// Tells the others that this rank is ending. Returns whether they heard.
  bool take_leave(bool is_patient);
  void on_process_exit(int status);

  const mpi::Library library_;
  mpi::Communicator communicator_ = nullptr;
  int rank_ = 0;
  int size_ = 1;

  /// MPI takes one thread at a time.
  std::recursive_mutex mutex_;
  /// A vote that is abandoned at exit still uses these.
  Ballot ballot_{};
  Ballot outcome_{};
  std::optional<int> ended_rank_;
  /// How many errors all ranks have been told of.
  std::uint64_t shared_errors_ = 0;
};

}  // namespace skel::runtime

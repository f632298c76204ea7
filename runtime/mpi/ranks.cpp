#include "runtime/mpi/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/support/lazy.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

constexpr std::int64_t nobody = std::numeric_limits<std::int64_t>::max();
/// MPI counts in `int`.
constexpr std::size_t largest_piece = std::size_t{1} << 30;
/// How long a rank that exits with a failure waits for the others to hear of it. `mpirun` then ends them.
constexpr std::chrono::seconds parting_time{5};

template <class Use>
void for_each_piece(std::span<std::byte> bytes, const Use& use) {
  for (std::size_t done = 0; done < bytes.size(); done += largest_piece)
    use(bytes.data() + done, static_cast<int>(std::min(largest_piece, bytes.size() - done)));
}

/// An error in a form that can be sent.
template <class... Types>
struct PortableError {
  PortableError() = default;
  explicit PortableError(const std::exception_ptr& thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::bad_alloc&) {
      describe(MemoryError("the host is out of memory"));
    } catch (const std::exception& error) {
      describe(error);
    } catch (...) {
      describe(Error("an exception of unknown type"));
    }
  }

  void describe(const std::exception& error) {
    const std::array matches{dynamic_cast<const Types*>(&error) != nullptr...};
    type = std::ranges::find(matches, true) - matches.begin();
    std::string_view(error.what()).copy(text.data(), text.size() - 1);
  }

  [[noreturn]] void raise(int rank) const {
    const std::string message = fmt::format("on rank {}: {}", rank, text.data());
    std::size_t next = 0;
    ((type == next++ ? throw Types(message) : void()), ...);
    throw Error(message);
  }

  std::size_t type = 0;
  std::array<char, 8192> text{};
};

using SentError =
    PortableError<ShapeError, IndexError, DeviceError, ArgumentError, CompileError, MemoryError, FileError>;

/// For the calls whose errors go to the program's own handler, which may let them return.
void require_success(int code, std::string_view action) {
  if (code != 0) throw DeviceError(fmt::format("mpi could not {}: MPI error {}", action, code));
}

bool answer_of(const DriverFunction<int(int*)>& question) {
  int answer = 0;
  question(&answer);
  return answer != 0;
}

}  // namespace

Ranks& Ranks::world() {
  static constinit Lazy<Ranks> ranks;
  return ranks.get([] { return Ranks(); });
}

Ranks::Ranks() {
  std::array<char, mpi::longest_version> version{};
  int length = 0;
  library_.version(version.data(), &length);
  if (!std::string_view(version.data()).starts_with("Open MPI"))
    throw DeviceError("mpi needs Open MPI, but the program is linked with another MPI");
  if (answer_of(library_.is_finalised)) throw DeviceError("mpi cannot be opened after MPI_Finalize");

  if (!answer_of(library_.is_initialised)) {
    mpi::Threading provided{};
    require_success(library_.initialise(nullptr, nullptr, mpi::Threading::Serialized, &provided), "start");
    on_exit([](int status, void* ranks) { static_cast<Ranks*>(ranks)->on_process_exit(status); }, this);
  }
  require_success(library_.duplicate(library_.world, &communicator_), "make a communicator");
  library_.set_error_handler(communicator_, library_.abort);
  library_.rank(communicator_, &rank_);
  library_.size(communicator_, &size_);

  // Whoever calls `MPI_Finalize`, it first deletes the attributes of `MPI_COMM_SELF`.
  const auto never_copy = [](mpi::Communicator, int, void*, void*, void*, int* copied) {
    return *copied = 0;
  };
  const auto on_finalise = [](mpi::Communicator, int, void* ranks, void*) {
    static_cast<Ranks*>(ranks)->take_leave(true);
    return 0;
  };
  int key = 0;
  library_.create_key(never_copy, on_finalise, &key, nullptr);
  library_.set_attribute(library_.self, key, this);
}

mpi::Request Ranks::start_vote(const Ballot& own) {
  ballot_ = own;
  mpi::Request request = nullptr;
  library_.start_reduce(ballot_.data(), outcome_.data(), word_count, library_.int64, library_.minimum,
                        communicator_, &request);
  return request;
}

void Ranks::together(std::uint64_t call, const std::function<void()>& work) {
  library_.file.require_usable("mpi");
  const std::lock_guard lock(mutex_);
  const std::uint64_t errors_before = shared_errors_;
  std::exception_ptr error;
  try {
    if (!ended_rank_) work();
  } catch (...) {
    // The rank that failed first has left an inner call and this one together.
    if (shared_errors_ != errors_before) throw;
    error = std::current_exception();
  }

  if (!ended_rank_) {
    const auto word = static_cast<std::int64_t>(call);
    mpi::Request vote = start_vote({word, ~word, error ? rank_ : nobody, nobody});
    library_.wait(1, &vote, nullptr);
    if (outcome_[EndedRank] != nobody) ended_rank_ = static_cast<int>(outcome_[EndedRank]);
  }
  if (!ended_rank_ && outcome_[FailedRank] == nobody && outcome_[Call] == ~outcome_[InvertedCall]) return;

  ++shared_errors_;
  if (ended_rank_ == rank_) throw DeviceError("mpi cannot be used after MPI_Finalize");
  if (ended_rank_) throw DeviceError(fmt::format("mpi: rank {} has ended", *ended_rank_));
  if (outcome_[FailedRank] != nobody) spread(static_cast<int>(outcome_[FailedRank]), error);
  throw DeviceError("mpi: the ranks have made different calls; all must make the same ones, in one order");
}

void Ranks::spread(int failed_rank, const std::exception_ptr& own_error) {
  SentError error = rank_ == failed_rank ? SentError(own_error) : SentError();
  broadcast({failed_rank, std::as_writable_bytes(std::span(&error, 1))});
  if (rank_ == failed_rank) std::rethrow_exception(own_error);
  error.raise(failed_rank);
}

void Ranks::exchange(std::span<const Message> sent, std::span<const Message> received) {
  const std::lock_guard lock(mutex_);
  std::vector<mpi::Request> requests;
  const auto start_all = [&](const auto& start, std::span<const Message> messages) {
    for (const Message& message : messages)
      for_each_piece(message.bytes, [&](std::byte* piece, int length) {
        start(piece, length, library_.byte, message.rank, 0, communicator_, &requests.emplace_back());
      });
  };
  start_all(library_.start_receive, received);
  start_all(library_.start_send, sent);
  library_.wait(static_cast<int>(requests.size()), requests.data(), nullptr);
}

void Ranks::broadcast(const Message& message) {
  const std::lock_guard lock(mutex_);
  for_each_piece(message.bytes, [&](std::byte* piece, int length) {
    library_.broadcast(piece, length, library_.byte, message.rank, communicator_);
  });
}

bool Ranks::take_leave(bool is_patient) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(ended_rank_, rank_)) return true;
  mpi::Request vote = start_vote({0, 0, nobody, rank_});
  const auto deadline = std::chrono::steady_clock::now() + parting_time;
  for (int is_over = 0; is_patient || std::chrono::steady_clock::now() < deadline;) {
    library_.test(&vote, &is_over, nullptr);
    if (is_over != 0) return true;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return false;
}

void Ranks::on_process_exit(int status) {
  if (library_.file.is_inherited() || answer_of(library_.is_finalised)) return;
  // The others may be waiting for this rank in the program's own calls, and `MPI_Finalize` waits for them.
  if (take_leave(status == 0)) library_.finalise();
}

}  // namespace skel::runtime

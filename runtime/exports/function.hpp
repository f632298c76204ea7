#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/exports/format.hpp"
#include "runtime/plan/call.hpp"

namespace skel::runtime::exports {

/// An exported function, which reads and loads its parts as calls come to need them. Any thread may call it.
class Function {
 public:
  /// It lasts until exit. Throws `FileError` if the object is damaged, or of a newer format.
  static Function& of(skel_export& linked);

  const Interface& interface() const { return interface_; }

  /// Starts it on inputs that fit the interface. It waits only if an index could have been bad.
  std::vector<DeviceArray> call(Device& device, std::vector<DeviceArray> inputs);

  /// Memory that holds a host's value for that parameter. It is kept, since most calls repeat the last one's.
  Buffer scalar(Device& device, std::size_t parameter, std::span<const std::byte> value);

 private:
  /// What one device has of it.
  struct Installation {
    Edition edition;
    const NativeEntry* entries;
    std::vector<DeviceArray> constants = {};
    std::map<std::string, std::shared_ptr<LoadedKernel>> kernels = {};
    std::map<std::size_t, Executable> plans = {};
    /// Those of the last call.
    std::optional<std::vector<std::int64_t>> extents = {};
    std::size_t choice = 0;
    std::map<std::size_t, std::pair<std::vector<std::byte>, Buffer>> scalars = {};
  };

  explicit Function(const skel_export& linked);

  // These need the lock.
  Installation& install(Device& device);
  static const Executable& load(Installation& installation, std::size_t choice, Device& device);

  const Interface interface_;
  const LinkedEdition* const editions_;
  std::mutex mutex_;
  std::map<Device*, Installation> installations_;
};

}  // namespace skel::runtime::exports

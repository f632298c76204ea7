#include "skel/npy.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <system_error>

#include "compiler/api/checks.hpp"
#include "compiler/api/npy_header.hpp"
#include "compiler/api/transfer.hpp"
#include "runtime/api/device_access.hpp"
#include "skel/views.hpp"

namespace skel::detail::untyped {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t longest_header = 1 << 20;
constexpr std::size_t data_alignment = 64;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

File open_file(const fs::path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode), std::fclose);
  if (!file) throw_errno();
  return file;
}

/// Knows how much of the file is left, so that nothing is allocated for data that is not there.
class Reader {
 public:
  explicit Reader(const fs::path& path) : left_(regular_size(path)), file_(open_file(path, "rbe")) {}

  std::uintmax_t left() const { return left_; }

  void require(std::size_t bytes, std::string_view what) const {
    if (bytes > left_)
      throw FileError(fmt::format("it is cut off: {} takes {} bytes, and {} remain", what, bytes, left_));
  }

  /// `offset` counts from the end of the header parts that have been read.
  void read_data(std::size_t offset, std::span<std::byte> bytes) {
    const bool has_moved = fseeko(file_.get(), static_cast<off_t>(header_bytes_ + offset), SEEK_SET) == 0;
    if (has_moved && std::fread(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size()) return;
    throw FileError(has_moved && std::ferror(file_.get()) == 0 ? "it was cut off while being read"
                                                               : std::generic_category().message(errno));
  }

  std::string read_header_part(std::size_t size) {
    require(size, "the header");
    if (size > longest_header)
      throw FileError(fmt::format("its header takes {} bytes, and the limit is {}", size, longest_header));
    std::string text(size, '\0');
    read_data(0, std::as_writable_bytes(std::span(text)));
    header_bytes_ += size;
    left_ -= size;
    return text;
  }

 private:
  static std::uintmax_t regular_size(const fs::path& path) {
    // Opening a pipe could wait for ever.
    if (fs::exists(path) && !fs::is_regular_file(path)) throw FileError("it is not a regular file");
    return fs::file_size(path);
  }

  std::uintmax_t left_;
  std::size_t header_bytes_ = 0;
  File file_;
};

api::NpyHeader read_header(Reader& reader) {
  const std::string start = reader.read_header_part(std::min<std::uintmax_t>(magic.size(), reader.left()));
  if (start.starts_with("PK"))
    throw FileError("it is a .npz or other zip archive; unzip it to get its .npy files");
  if (!magic.starts_with(start)) throw FileError("it is not a .npy file");
  const int version = static_cast<unsigned char>(reader.read_header_part(2).front());
  if (version < 1 || version > 3)
    throw FileError(fmt::format("its format is version {}, and 1 to 3 are known", version));
  const std::string length = reader.read_header_part(version == 1 ? 2 : 4);
  std::size_t size = 0;
  for (std::size_t byte = 0; byte < length.size(); ++byte)
    size |= std::size_t{static_cast<unsigned char>(length[byte])} << 8 * byte;
  return api::parse_npy_header(reader.read_header_part(size));
}

void normalise(const api::NpyHeader& header, std::span<std::byte> bytes) {
  if (header.type == ScalarType::Bool)
    for (std::byte& value : bytes) value = static_cast<std::byte>(value != std::byte{0});
  const int size = size_of(part_type(header.type));
  if (header.swapped)
    for (auto part = bytes.begin(); part != bytes.end(); part += size) std::reverse(part, part + size);
}

Handle load(ScalarType type, const fs::path& path) {
  Reader reader(path);
  const api::NpyHeader header = read_header(reader);
  if (header.type != type)
    throw FileError(fmt::format("its element type is {0}, not {1}; use cast<{1}>(load_npy<{0}>(path))",
                                api::cpp_name(header.type), api::cpp_name(type)));
  reader.require(api::checked_bytes("its header is wrong", header.shape, type),
                 "the data of shape " + to_string(header.shape));

  Shape stored;
  for (int axis = 0; axis < header.shape.rank(); ++axis)
    stored.push_back(header.shape[header.fortran_order ? -1 - axis : axis]);
  const auto read = [&](std::size_t offset, std::span<std::byte> bytes) {
    reader.read_data(offset, bytes);
    normalise(header, bytes);
  };
  runtime::Device& device = api::runtime_device();
  const Handle values = device.group() && stored.size() != 0
                            ? split::load(type, stored, *device.group(), read)
                            : api::fill_from_host("load_npy", type, stored, device, std::bind_front(read, 0));
  return header.fortran_order ? transpose(Argument(values)) : values;
}

Handle load_or_refuse(ScalarType type, const std::string& path) {
  const auto refusal = [&](std::string_view cause) {
    return FileError(fmt::format("load_npy: cannot read {}: {}", path, cause));
  };
  try {
    return load(type, path);
  } catch (const std::system_error& error) {
    throw refusal(error.code().message());
  } catch (const FileError& error) {
    throw refusal(error.what());
  } catch (const ShapeError& error) {
    throw refusal(error.what());
  }
}

std::string preamble_of(const graph::Node& x) {
  std::string header = api::format_npy_header(x.type, x.shape);
  const std::size_t unpadded = magic.size() + 4 + header.size() + 1;
  header.append((data_alignment - unpadded % data_alignment) % data_alignment, ' ') += '\n';
  return std::string(magic) +
         std::string{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)} + header;
}

void write_and_close(File file, std::string_view preamble, std::span<const std::byte> data) {
  for (const std::span<const std::byte> part : {std::as_bytes(std::span(preamble)), data})
    if (!part.empty() && std::fwrite(part.data(), 1, part.size(), file.get()) != part.size()) throw_errno();
  if (std::fclose(file.release()) != 0) throw_errno();
}

/// Writes beside the file and then takes its name, so that a failure leaves the old one whole.
void save(const fs::path& path, std::string_view preamble, std::span<const std::byte> data) {
  const fs::file_status old = fs::status(path);
  if (fs::exists(old) && !fs::is_regular_file(old))
    return write_and_close(open_file(path, "wbe"), preamble, data);
  if (fs::exists(old) && access(path.c_str(), W_OK) != 0) throw_errno();

  static std::atomic<unsigned> saves = 0;
  const fs::path target = fs::exists(old) ? fs::canonical(path) : path;
  fs::path draft;
  do draft = target.parent_path() / fmt::format(".skel-{}-{}.npy", getpid(), saves++);
  while (fs::exists(draft));
  File file = open_file(draft, "wbxe");
  try {
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    write_and_close(std::move(file), preamble, data);
    fs::rename(draft, target);
  } catch (...) {
    std::remove(draft.c_str());
    throw;
  }
}

}  // namespace

Handle load_npy(ScalarType type, const std::string& path) {
  Handle loaded;
  api::together(api::runtime_device(), [&] { loaded = load_or_refuse(type, path); });
  return loaded;
}

void save_npy(const std::string& path, const Argument& x) {
  api::read_on_host("save_npy", *x, [&](std::span<const std::byte> data) {
    api::together(*x->device, [&] {
      try {
        save(path, preamble_of(*x), data);
      } catch (const std::system_error& error) {
        api::fail<FileError>("save_npy", "cannot write {}: {}", path, error.code().message());
      }
    });
  });
}

}  // namespace skel::detail::untyped

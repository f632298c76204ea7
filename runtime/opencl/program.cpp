#include "runtime/opencl/program.hpp"

#include <fmt/core.h>

#include <functional>
#include <sstream>

#include "skel/error.hpp"

namespace skel::runtime::opencl {
namespace {

/// Throws for the errors that are no fault of the code.
void check_resources(cl_int status, const Queue& queue, std::string_view title) {
  if (status == CL_OUT_OF_HOST_MEMORY || status == CL_OUT_OF_RESOURCES || status == CL_COMPILER_NOT_AVAILABLE)
    queue.check(status, fmt::format("build {}", title));
}

}  // namespace

void Release::operator()(cl_program program) const {
  if (const Loader& loader = Loader::instance(); loader.library.accepts_releases())
    loader.release_program(program);
}

void Release::operator()(cl_kernel kernel) const {
  if (const Loader& loader = Loader::instance(); loader.library.accepts_releases())
    loader.release_kernel(kernel);
}

Program Program::from_text(Queue& queue, const std::string& text, const std::string& options,
                           std::string_view title) {
  const char* source = text.c_str();
  cl_int status = CL_SUCCESS;
  Program program(queue,
                  queue.loader().create_program(queue.handles().context, 1, &source, nullptr, &status));
  queue.check(status, "create a program");
  program.build(options, title);
  return program;
}

Program Program::from_binary(Queue& queue, std::string_view binary, const std::string& options,
                             std::string_view title) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  cl_device_id device = queue.device();
  cl_int status = CL_SUCCESS;
  Program program(queue, queue.loader().load_program(queue.handles().context, 1, &device, &size, &bytes,
                                                     nullptr, &status));
  if (status != CL_SUCCESS)
    throw CompileError(
        fmt::format("{} refused the binary of {} (OpenCL error {}); build it from source again", queue.name(),
                    title, status));
  program.build(options, title);
  return program;
}

CacheSlot Program::cache_slot(const Queue& queue, std::string_view kind, std::string_view input) {
  if (!has_disk_cache()) return {};
  const std::string platform = text_from(std::bind_front(
      queue.loader().platform_info, queue.query<cl_platform_id>(CL_DEVICE_PLATFORM), CL_PLATFORM_VERSION));
  return CacheSlot({kind, platform, queue.query_text(CL_DEVICE_NAME), queue.query_text(CL_DEVICE_VERSION),
                    queue.query_text(CL_DRIVER_VERSION), input});
}

std::optional<Program> Program::from_cached(Queue& queue, std::string_view binary,
                                            const std::string& options) {
  try {
    return from_binary(queue, binary, options, "a cached program");
  } catch (const CompileError&) {
    return std::nullopt;
  }
}

Program Program::from_text_or_cache(Queue& queue, const std::string& text, const std::string& options,
                                    std::string_view title) {
  const CacheSlot slot = cache_slot(queue, "OpenCL binary", options + '\n' + text);
  if (const std::optional<std::string> binary = slot.find())
    if (std::optional<Program> program = from_cached(queue, *binary, options)) return std::move(*program);
  Program program = from_text(queue, text, options, title);
  if (const std::string binary = slot ? program.binary_if_any() : ""; !binary.empty()) slot.store(binary);
  return program;
}

void Program::build(std::string options, std::string_view title) {
  if (queue_->query<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  const Loader& loader = queue_->loader();
  cl_device_id device = queue_->device();
  const cl_int status = loader.build_program(handle_.get(), 1, &device, options.c_str(), nullptr, nullptr);
  if (status == CL_SUCCESS) return;
  check_resources(status, *queue_, title);
  throw CompileError(fmt::format(
      "{} could not build {} (OpenCL error {})\n{}", queue_->name(), title, status,
      text_from(std::bind_front(loader.build_info, handle_.get(), device, CL_PROGRAM_BUILD_LOG))));
}

std::vector<std::string> Program::kernel_names() const {
  std::istringstream list(
      text_from(std::bind_front(queue_->loader().program_info, handle_.get(), CL_PROGRAM_KERNEL_NAMES)));
  std::vector<std::string> names;
  for (std::string name; std::getline(list, name, ';');) names.push_back(name);
  return names;
}

OwnedKernel Program::kernel(const std::string& name) const {
  queue_->loader().library.require_usable(queue_->name());
  cl_int status = CL_SUCCESS;
  OwnedKernel made(queue_->loader().create_kernel(handle_.get(), name.c_str(), &status));
  if (status == CL_SUCCESS) return made;
  check_resources(status, *queue_, "the kernel " + name);
  throw CompileError(
      fmt::format("{} could not build the kernel {} (OpenCL error {})", queue_->name(), name, status));
}

std::string Program::binary() const {
  const Loader& loader = queue_->loader();
  loader.library.require_usable(queue_->name());
  std::size_t size = 0;
  queue_->check(loader.program_info(handle_.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr),
                "give a program's binary");
  std::string bytes(size, '\0');
  char* destination = bytes.data();
  queue_->check(loader.program_info(handle_.get(), CL_PROGRAM_BINARIES, sizeof destination,
                                    static_cast<void*>(&destination), nullptr),
                "give a program's binary");
  return bytes;
}

std::string Program::binary_if_any() const {
  try {
    return binary();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace skel::runtime::opencl

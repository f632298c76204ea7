#include "runtime/kernels/built_code.hpp"

#include <cpuid.h>
#include <fmt/core.h>

#include "runtime/device/device.hpp"
#include "runtime/support/records.hpp"

namespace skel::runtime {

// Any change here, to work-item code or to how kernels are launched needs a new format version.
template <>
constexpr std::tuple fields<ValueType>{&ValueType::name, &ValueType::scalar, &ValueType::size,
                                       &ValueType::alignment};
template <>
constexpr std::tuple fields<Parameter>{&Parameter::name, &Parameter::passing, &Parameter::type,
                                       &Parameter::is_read_only};
template <>
constexpr std::tuple fields<KernelSignature>{&KernelSignature::name, &KernelSignature::parameters,
                                             &KernelSignature::required_group, &KernelSignature::uses_groups};
template <>
constexpr std::tuple fields<Code>{&Code::kind, &Code::text, &Code::file_name, &Code::options};
template <>
constexpr std::tuple fields<BuiltKernel>{&BuiltKernel::signature, &BuiltKernel::entry, &BuiltKernel::code};
template <>
constexpr std::tuple fields<BuiltCode>{&BuiltCode::source, &BuiltCode::audience, &BuiltCode::kernels,
                                       &BuiltCode::program};

namespace {

constexpr RecordFormat format{.magic = "SKELCODE", .version = 1, .noun = "program"};

/// The words in which the processor lists its instruction sets.
std::string instruction_sets() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  __get_cpuid(1, &a, &b, &c, &d);
  const unsigned basic = c;
  __get_cpuid_count(7, 0, &a, &b, &c, &d);
  return fmt::format("{:08x}-{:08x}-{:08x}", basic, b, c);
}

}  // namespace

std::string binary_audience(const Device& device) {
  static const std::string& processor = *new std::string("cpu " + instruction_sets());
  if (device.has_host_memory()) return processor;
  if (device.target().backend == Backend::Cuda) return to_string(device.target());
  return "opencl " + device.description();
}

std::string save_built_code(const BuiltCode& code) { return save_record_as_text(format, code); }

BuiltCode load_built_code(std::string_view bytes) {
  return load_record<BuiltCode>(format, std::as_bytes(std::span(bytes)));
}

}  // namespace skel::runtime

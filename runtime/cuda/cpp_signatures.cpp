#include "runtime/cuda/cpp_signatures.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "runtime/support/parse.hpp"
#include "runtime/vocabulary.hpp"

namespace skel::runtime::cuda {

// A parameter becomes `parameter<type, is pointer, is const, size, alignment, class, bytes>`. The last two
// are the `TypeClass` and size of a number or of a vector's element, and otherwise zeros.
const std::string_view probe_definitions = R"(
namespace skel_probe {
template <class, int, int, int, int, int, int> struct parameter;
template <class...> struct list;
template <class T> struct plain { using type = T; enum { is_const = 0 }; };
template <class T> struct plain<const T> { using type = T; enum { is_const = 1 }; };
template <class T> struct plain<volatile T> : plain<T> {};
template <class T> struct plain<const volatile T> : plain<const T> {};
template <class T, class = void> struct layout { enum { size = 0, alignment = 1 }; };
template <class T> struct layout<T, decltype(void(sizeof(T)))> { enum { size = sizeof(T), alignment = alignof(T) }; };
template <class T> struct number { enum { kind = 0, bytes = 0 }; };
#define SKEL_NUMBER(T, E, KIND) template <> struct number<T> { enum { kind = KIND, bytes = sizeof(E) }; };
#define SKEL_NUMBERS(E, V, KIND) SKEL_NUMBER(E, E, KIND) \
  SKEL_NUMBER(::V##2, E, KIND) SKEL_NUMBER(::V##3, E, KIND) SKEL_NUMBER(::V##4, E, KIND)
SKEL_NUMBER(bool, bool, 0) SKEL_NUMBER(char, char, 1)
SKEL_NUMBERS(signed char, char, 1) SKEL_NUMBERS(short, short, 1) SKEL_NUMBERS(int, int, 1)
SKEL_NUMBERS(long, long, 1) SKEL_NUMBERS(long long, longlong, 1)
SKEL_NUMBERS(unsigned char, uchar, 2) SKEL_NUMBERS(unsigned short, ushort, 2) SKEL_NUMBERS(unsigned, uint, 2)
SKEL_NUMBERS(unsigned long, ulong, 2) SKEL_NUMBERS(unsigned long long, ulonglong, 2)
SKEL_NUMBERS(float, float, 3) SKEL_NUMBERS(double, double, 3)
template <class Q, int is_pointer, class T = typename plain<Q>::type>
using described = parameter<T, is_pointer, plain<Q>::is_const, layout<T>::size, layout<T>::alignment,
                            number<T>::kind, number<T>::bytes>;
template <class T> struct describe { using type = described<T, 0>; };
template <class T> struct describe<T*> { using type = described<T, 1>; };
template <class T> struct describe<T* __restrict__> : describe<T*> {};
template <class> struct parameters;
template <class... P> struct parameters<void (*)(P...)> { using type = list<typename describe<P>::type...>; };
template <class> __global__ void probe() {}
}
)";

namespace {

constexpr auto npos = std::string_view::npos;

/// The symbol itself if it is not mangled.
std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

/// The parts of `text` between those separators that are in no brackets.
std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (depth == 0 && text[i] == separator)) {
      if (const std::string_view part = trimmed(text.substr(start, i - start)); !part.empty())
        parts.push_back(part);
      start = i + 1;
    }
    if (i < text.size()) depth += (text[i] == '<' || text[i] == '(') - (text[i] == '>' || text[i] == ')');
  }
  return parts;
}

/// The template arguments of a name such as "a<b<c>, d>".
std::vector<std::string_view> template_arguments(std::string_view name) {
  const std::size_t open = name.find('<');
  if (open == npos) return {};
  return split_outside_brackets(name.substr(open + 1, name.rfind('>') - open - 1), ',');
}

/// "scale", "space::scale" or "scale<float>", as the source would call it.
std::string source_name(const std::string& symbol) {
  std::string name = demangle(symbol);
  for (const std::string_view noise : {"void ", "(anonymous namespace)::"})
    if (name.starts_with(noise)) name.erase(0, noise.size());
  return std::string(split_outside_brackets(name, '(').front());
}

std::uint32_t number_after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  if (at == npos) return 0;
  text.remove_prefix(at + mark.size());
  return parse_unsigned(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0);
}

/// From ".param .f32 name" or ".param .align 4 .b8 name[12]". Any 64-bit integer may be a pointer.
Parameter parameter_in_ptx(std::string_view declaration) {
  if (declaration.ends_with(']'))
    return {.type = {"struct", {}, number_after(declaration, "["), number_after(declaration, ".align ")}};
  const std::string_view type = split_outside_brackets(declaration, ' ').at(1);
  const std::uint32_t size = parse_unsigned(type.substr(2)).value_or(0) / 8;
  if (type == ".u64") return {.passing = Passing::Global, .type = {"void"}};
  return {.type = {std::string(type.substr(1)), {}, size, size}};
}

/// A kernel's text, and that of the functions which it calls.
std::string with_callees(std::string_view kernel, std::string_view ptx) {
  constexpr std::string_view directive = ".func";
  std::map<std::string_view, std::string_view> unreached;
  for (std::size_t at = 0; (at = ptx.find(directive, at)) != npos;) {
    at += directive.size();
    const std::string_view text = ptx.substr(at, ptx.find("\n}\n", at) - at);
    const std::size_t start = text.find_first_not_of(' ');
    if (start == npos || text.find(';') < text.find('{')) continue;
    // The result, if there is one, is in brackets before the name.
    const std::size_t name = text[start] == '(' ? text.find_first_not_of(") ", text.find(')')) : start;
    if (name != npos) unreached.emplace(text.substr(name, text.find_first_of("(\n", name) - name), text);
  }
  std::string reached(kernel);
  for (std::size_t searched = 0; searched < reached.size();) {
    const std::string fresh = reached.substr(std::exchange(searched, reached.size()));
    std::erase_if(unreached, [&](const auto& function) {
      const bool is_called = fresh.find(fmt::format("{},", function.first)) != npos;
      if (is_called) reached += function.second;
      return is_called;
    });
  }
  return reached;
}

/// From lines such as ".extern .shared .align 16 .b8 tile[];".
bool uses_dynamic_shared_memory(std::string_view body, std::string_view ptx) {
  for (std::size_t at = 0; (at = ptx.find(".extern .shared", at)) != npos; ++at) {
    const std::string_view start = ptx.substr(at, ptx.find('[', at) - at);
    const std::string_view name = start.substr(start.rfind(' ') + 1);
    for (const std::string_view before : {" ", "["})
      for (const std::string_view after : {";", "]", "+"})
        if (body.find(fmt::format("{}{}{}", before, name, after)) != npos) return true;
  }
  return false;
}

}  // namespace

std::vector<BuiltKernel> kernels_in_ptx(std::string_view ptx) {
  constexpr std::string_view directive = ".entry ";
  std::vector<BuiltKernel> kernels;
  for (std::size_t at = 0; (at = ptx.find(directive, at)) != npos;) {
    at += directive.size();
    const std::string_view text = ptx.substr(at, ptx.find("\n}\n", at) - at);
    const std::size_t open = text.find('(');
    BuiltKernel& kernel = kernels.emplace_back(BuiltKernel{.entry = std::string(text.substr(0, open))});
    KernelSignature& signature = kernel.signature;
    signature.name = source_name(kernel.entry);
    for (const std::string_view declaration :
         split_outside_brackets(text.substr(open + 1, text.find(')') - open - 1), ','))
      signature.parameters.push_back(parameter_in_ptx(declaration));
    if (ptx.find(".extern .shared") != npos && uses_dynamic_shared_memory(with_callees(text, ptx), ptx))
      signature.parameters.push_back(
          {.name = "extern __shared__", .passing = Passing::Local, .type = {"void"}});
  }
  // Overloads are told apart by their whole declarations, as in "scale(float*)".
  std::vector<std::string> names;
  names.reserve(kernels.size());
  for (const BuiltKernel& kernel : kernels) names.push_back(kernel.signature.name);
  for (BuiltKernel& kernel : kernels)
    if (std::ranges::count(names, kernel.signature.name) > 1) kernel.signature.name = demangle(kernel.entry);
  return kernels;
}

std::string probe_of(const BuiltKernel& kernel) {
  const std::string& name = kernel.signature.name;
  const std::string type =
      name.ends_with(')') ? "void (*)" + name.substr(name.find('(')) : fmt::format("decltype(&{})", name);
  return fmt::format("skel_probe::probe<skel_probe::parameters<{}>::type>", type);
}

void read_probe(const std::string& symbol, KernelSignature& signature) {
  const std::string probe = demangle(symbol);
  const std::vector<std::string_view> lists = template_arguments(probe);
  if (lists.empty()) return;
  const std::vector<std::string_view> parameters = template_arguments(lists.front());
  for (std::size_t i = 0; i < std::min(parameters.size(), signature.parameters.size()); ++i) {
    const std::vector<std::string_view> facts = template_arguments(parameters[i]);
    const auto fact = [&](std::size_t position) { return parse_unsigned(facts.at(position)).value_or(0); };
    Parameter& parameter = signature.parameters[i];
    parameter.passing = fact(1) != 0 ? Passing::Global : Passing::Value;
    parameter.is_read_only = fact(2) != 0;
    parameter.type = {.name = std::string(facts.front()), .size = fact(3), .alignment = fact(4)};
    if (fact(6) != 0)
      parameter.type.scalar = detail::scalar_type(static_cast<TypeClass>(fact(5)), static_cast<int>(fact(6)));
  }
}

}  // namespace skel::runtime::cuda

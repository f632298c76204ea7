#include "compiler/skelcl/combiner.hpp"

#include "compiler/skelcl/record.hpp"
#include "runtime/api/device_access.hpp"

namespace skelcl::detail {
namespace {

Wrapper identity_wrapper(const UserFunction& function, const std::string& identity, const Site& site) {
  if (identity.find_first_not_of(" \t\r\n") == identity.npos)
    function.fail<skel::CompileError>("the identity is empty");
  Wrapper wrapper(function, site);
  wrapper.give("\n#line 1 \"<identity>\"\n" + identity);
  return wrapper;
}

}  // namespace

void check_identity(const Skeleton& skeleton, const std::string& identity) {
  if (identity != "0") compile(identity_wrapper(skeleton.function(), identity, {}));
}

Planes identity_planes(const UserFunction& function, const std::string& identity, const Site& site) {
  if (identity != "0") return record(identity_wrapper(function, identity, site), {});
  const ElementType& type = *function.signature().result;
  return constant_planes(type, std::vector<std::byte>(type.size).data(), site.place);
}

Planes variables_for(const skel::graph::Scope& scope, const ElementType& type, int side, const Site& site) {
  Planes variables(word_count(type));
  for (int k = 0; Handle & variable : variables)
    variable = scope.variable(word_type(type), 2 * k++ + side, skel::api::runtime_device(site.place));
  return variables;
}

Wrapper combining_wrapper(const UserFunction& function, const skel::graph::Scope& scope, const Site& site) {
  const ElementType& type = *function.signature().result;
  Wrapper wrapper(function, site);
  for (const int side : {0, 1})
    wrapper.pass_value(wrapper.take(operand::Words{&type, variables_for(scope, type, side, site)}), type);
  return wrapper;
}

}  // namespace skelcl::detail

#include "compiler/split/members.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace skel::split {

std::vector<graph::Node*> present(std::span<const Handle> handles) {
  std::vector<graph::Node*> nodes;
  for (const Handle& handle : handles)
    if (handle) nodes.push_back(handle.get());
  return nodes;
}

std::string labelled(std::string_view label, std::string_view lines) {
  std::string text;
  for (std::size_t begin = 0, end = 0; (end = lines.find('\n', begin)) != lines.npos; begin = end + 1)
    text.append(begin == 0 ? label : "    ").append(lines.substr(begin, end + 1 - begin));
  return text;
}

void check_members(const runtime::Group& group) {
  if (std::ranges::count(group.members(), runtime::Backend::Reference, &runtime::Member::backend) > 0)
    throw DeviceError(
        fmt::format("{}: reference cannot share an array with other devices; use cpu", group.name()));
}

Members::Members(runtime::Group& group, std::string* report) : group_(&group), report_(report) {
  check_members(group);
}

void Members::note(const std::function<std::string()>& line) {
  if (report_) *report_ += line() + '\n';
}

void Members::agree(const std::function<void(Fingerprint&)>& describe) const {
  if (report_ || group_->rank_count() == 1) return;
  Fingerprint own;
  describe(own);
  group_->agree(own.value());
}

void Members::together(const std::function<void()>& work) { report_ ? work() : group_->together(work); }

runtime::Buffer Members::allocate(std::size_t member, std::size_t bytes) {
  return device(member) && !report_ ? device(member)->allocate(bytes) : runtime::Buffer();
}

void Members::exchange(std::span<const runtime::MemberCopy> copies) {
  if (!report_ && !copies.empty()) group_->exchange(copies);
}

void Members::compute(const Graphs& roots) {
  if (!report_)
    return group_->run([&](std::size_t member, runtime::Device&) {
      evaluate_on_member(present(roots[member]), place_of(member, size()));
    });
  for (std::size_t member = 0; member < size(); ++member) {
    const std::vector<graph::Node*> nodes = present(roots[member]);
    *report_ += labelled(fmt::format("  member {}: ", member), explain_on_member(nodes));
    const std::lock_guard lock(graph::graph_mutex());
    for (graph::Node* node : nodes)
      if (node->kind != graph::Kind::Stored) graph::store(*node, {}, {});
  }
}

std::vector<std::int64_t> Members::poll(std::span<const Handle> nodes, std::size_t width,
                                        const std::function<Handle(std::size_t, const Handle&)>& ask) {
  Graphs answers(size());
  for (std::size_t member = 0; member < size(); ++member)
    if (nodes[member]) answers[member] = {ask(member, nodes[member])};
  compute(answers);
  std::vector<std::int64_t> all(width * size());
  group_->run([&](std::size_t member, runtime::Device& own) {
    for (const Handle& answer : answers[member])
      own.read(memory_of(answer).values,
               std::as_writable_bytes(std::span(all).subspan(member * width, element_count(*answer))));
  });
  group_->share(std::span(all));
  return all;
}

SharedParts Members::parts(Partition partition, std::vector<Handle> nodes, bool may_be_spoiled) const {
  const auto has_status = [](const Handle& node) { return memory_of(node).status.size() != 0; };
  const bool is_fallible =
      may_be_spoiled && (group_->rank_count() > 1 || std::ranges::any_of(nodes, has_status));
  return std::make_shared<const Parts>(
      Parts{std::move(partition), std::move(nodes), is_fallible, report_ ? 0 : group_->next_serial()});
}

Memory memory_of(const Handle& node) {
  if (!node) return {};
  const std::lock_guard lock(graph::graph_mutex());
  return {node->buffer, node->status};
}

std::string array_text(const graph::Node& node) {
  return fmt::format("{} {}", name_of(node.type), skel::to_string(node.shape));
}

}  // namespace skel::split

#pragma once

#include <map>
#include <vector>

#include "compiler/split/steps.hpp"

// For each kind of step, the node that computes a box of it on one member.
namespace skel::split {

/// A node on one member, with the values of a box of a step.
struct Region {
  Box box;
  Handle node;
};

/// One member's graph in the making.
class Regions {
 public:
  Regions(const Steps& steps, std::size_t member, runtime::Device& device)
      : member_(member), device_(&device), regions_(steps.size()) {}

  void add(const Step& step, Region region) { regions_[step->position].push_back(std::move(region)); }
  /// Needs regions for what `box_read` names.
  void compute(const Step& step, const Box& box);
  /// Needs a region that contains the box.
  Handle exactly(const Handle& node, const Box& box);

  /// Nodes that must be evaluated before the others: those that calls take whole.
  const std::vector<Handle>& prerequisites() const { return prerequisites_; }

 private:
  /// A region that contains the box, and reaches beyond the array only where the box does.
  Region around(const Handle& node, const Box& box);
  std::vector<Handle> operands_of(const Step& step, const Box& box);

  Handle node_for(const Step& step, const Box& box);
  Handle view(const Step& step, const Box& box);
  Handle reshape(const Step& step, const Box& box);
  Handle overlay(const Step& step, const Box& box);
  Handle gather(const Step& step, const Box& box);
  Handle scatter(const Step& step, const Box& box);
  Handle partial(const Step& step, const Box& box);
  Handle carried(const Step& step, const Box& box);

  std::size_t member_;
  runtime::Device* device_;
  std::vector<std::vector<Region>> regions_;
  std::vector<Handle> prerequisites_;
  /// By their last total, so that the nodes of a tuple share them.
  std::map<const graph::Node*, std::vector<Handle>> carried_operands_;
};

}  // namespace skel::split

// Map and Zip.

#include "compiler/skelcl/launch.hpp"
#include "compiler/skelcl/record.hpp"

namespace skelcl::detail {
namespace {

std::string size_text(const Store& container) {
  const auto [rows, columns] = container.extents();
  return container.rank() == 1 ? std::to_string(rows) : fmt::format("{} x {}", rows, columns);
}

void align(const UserFunction& function, Store& left, Store& right) {
  if (size_text(left) != size_text(right))
    function.fail<skel::ShapeError>("the sizes {} and {} must be equal", size_text(left), size_text(right));
  const auto adopt = [](Store& container, const Store& model) {
    if (container.layout()->kind == Layout::Kind::None)
      container.set_layout(Layout::suited(model.layout(), typeid(void)));
  };
  adopt(left, right);
  adopt(right, left);
  if (left.layout()->kind != Layout::Kind::None && *left.layout() == *right.layout()) return;
  left.set_layout(Layout::block(globalDeviceList));
  right.set_layout(left.layout());
}

/// Whether the input's combine function can stand for all that the output will hold.
bool takes_combine(const Store& output, const Store& input) {
  return input.layout()->combine && *output.type().identity == *input.type().identity &&
         output.extents().count() <= input.extents().count();
}

class Mapping {
 public:
  Mapping(const Skeleton& skeleton, const std::vector<Store*>& inputs, const Extras& extras)
      : function_(skeleton.function()),
        group_size_(skeleton.workGroupSize()),
        inputs_(inputs),
        extras_(extras) {}

  std::optional<DeviceData> run() const {
    const Store& first = *inputs_.front();
    if (const std::optional<Site> group = group_site(first); group && suits_groups(function_, extras_)) {
      const Wrapper wrapper = wrapper_for(*group);
      if (const frontend::Function& compiled = compile(wrapper); callee_of(compiled) != nullptr)
        return DeviceData(first.layout(), packed(record(wrapper, compiled, points_of(*group).shape()),
                                                 *function_.signature().result));
    }
    return on_each_device(function_, first, first.extents().columns, [&](const Site& site) {
      return record_or_launch(wrapper_for(site), points_of(site));
    });
  }

 private:
  Points points_of(const Site& site) const {
    const bool has_points = function_.signature().takes == Takes::IndexPoint;
    return {inputs_.front()->rank(),
            {site.rows, inputs_.front()->extents().columns},
            has_points ? Numbering::RowThenColumn : Numbering::Flat,
            group_size_};
  }

  Wrapper wrapper_for(const Site& site) const {
    Wrapper wrapper(function_, site);
    if (function_.signature().takes == Takes::Elements) {
      for (Store* input : inputs_) {
        const DeviceData& data = input->on_devices();
        const Handle values = site.device ? data.parts()[site.position] : data.whole();
        wrapper.pass_value(wrapper.take(operand::Elements{&input->type(), values}), input->type());
      }
    } else {
      const std::string row = wrapper.take(operand::Position{0, site.first_row});
      wrapper.pass(function_.signature().takes == Takes::Index
                       ? row
                       : fmt::format("(IndexPoint){{{}, {}}}", wrapper.take(operand::Position{1, 0}), row));
    }
    wrapper.pass_all(extras_);
    return wrapper;
  }

  const UserFunction& function_;
  std::size_t group_size_;
  const std::vector<Store*>& inputs_;
  const Extras& extras_;
};

}  // namespace

void run_map(const Skeleton& skeleton, const std::vector<Store*>& inputs, Store* output,
             const Extras& extras) {
  if (inputs.size() == 2) align(skeleton.function(), *inputs[0], *inputs[1]);
  default_to_block(*inputs.front());
  const bool combines_first = output != nullptr && !takes_combine(*output, *inputs.front());
  if (combines_first)
    for (Store* input : inputs) input->combine_copies();
  prepare_extras(extras);
  std::optional<DeviceData> result = Mapping(skeleton, inputs, extras).run();
  if (result && combines_first) result->set_layout(without_combine(result->layout()));
  deliver(std::move(result), output, Surplus::Kept, extras);
}

}  // namespace skelcl::detail

#include "compiler/skelcl/device_data.hpp"

#include <algorithm>

#include "compiler/graph/node.hpp"
#include "compiler/skelcl/hardware.hpp"
#include "skel/combine.hpp"
#include "skel/create.hpp"
#include "skel/distribution.hpp"
#include "skel/read.hpp"
#include "skel/runtime/arrays.hpp"
#include "skel/views.hpp"

namespace skelcl::detail {
namespace {

namespace untyped = skel::detail::untyped;
using skel::detail::Argument;
using skel::detail::ScalarType;
using skel::detail::TypeClass;

Handle rows_of(const Handle& x, std::size_t begin, std::size_t count) {
  return untyped::slice_along("skelcl", Argument(x), 0, skel::range(begin, begin + count));
}

Handle moved(const Handle& x, skel::Device device) { return untyped::to(Argument(x), device); }

Handle upload(skel::Device device, ScalarType type, const skel::Shape& shape,
              std::span<const std::byte> values) {
  const skel::DeviceScope scope(device);
  return untyped::array(type, values, &shape);
}

std::size_t bytes_in(ScalarType type, const skel::Shape& shape) {
  return shape.size().hint() * size_of(type);
}

}  // namespace

ScalarType word_type(const ElementType& type) {
  const std::size_t bytes = type.size / type.lanes;
  if (type.number == NumberKind::None || bytes > 8)
    return scalar_type(TypeClass::Unsigned, static_cast<int>(std::min<std::size_t>(type.alignment, 8)));
  return scalar_type(type.number == NumberKind::Float    ? TypeClass::Float
                     : type.number == NumberKind::Signed ? TypeClass::Signed
                                                         : TypeClass::Unsigned,
                     static_cast<int>(bytes));
}

skel::Shape shape_of(const ElementType& type, int rank, Extents extents) {
  skel::Shape shape{extents.rows};
  if (rank == 2) shape.push_back(extents.columns);
  const std::size_t words = type.size / size_of(word_type(type));
  if (type.number == NumberKind::None || words != 1) shape.push_back(words);
  return shape;
}

DeviceData::DeviceData(SharedLayout layout, const Handle& whole)
    : layout_(std::move(layout)), type_(whole->type), shape_(whole->shape) {
  if (is_split()) {
    values_ = moved(whole, device_of(layout_->devices));
    return;
  }
  std::vector<Handle> copies;
  for (const auto& device : layout_->devices) copies.push_back(moved(whole, device_of(*device)));
  values_ = std::move(copies);
}

DeviceData::DeviceData(SharedLayout layout, std::vector<Handle> parts)
    : layout_(std::move(layout)), type_(parts.front()->type), shape_(parts.front()->shape) {
  if (is_split())
    for (const Handle& part : std::span(parts).subspan(1)) shape_[0] += part->shape[0];
  values_ = std::move(parts);
}

DeviceData::DeviceData(SharedLayout layout, ScalarType type, const skel::Shape& shape,
                       std::span<const std::byte> values)
    : layout_(std::move(layout)), type_(type), shape_(shape) {
  std::vector<Handle> parts;
  for (const std::size_t rows : rows_of_parts()) {
    const std::size_t bytes = bytes_in(type_, shape_with(rows));
    parts.push_back(
        upload(device_of(*layout_->devices[parts.size()]), type_, shape_with(rows), values.first(bytes)));
    if (is_split()) values = values.subspan(bytes);
  }
  values_ = std::move(parts);
}

DeviceData::DeviceData(const DeviceData& other)
    : layout_(other.layout_), type_(other.type_), shape_(other.shape_), values_(other.values_) {
  forget_buffers();
}

bool DeviceData::is_split() const {
  return layout_->devices.size() > 1 && layout_->kind != Layout::Kind::Copy;
}

std::size_t DeviceData::halo() const { return shape_.size() != 0 ? layout_->radius : 0; }

skel::Shape DeviceData::shape_with(std::size_t rows) const {
  skel::Shape shape = shape_;
  shape[0] = rows;
  return shape;
}

std::vector<std::size_t> DeviceData::rows_of_parts() const {
  return layout_->rows_of_parts(shape_[0].hint());
}

void DeviceData::set_layout(SharedLayout layout) {
  if (layout->radius != layout_->radius) forget_buffers();
  if (layout->has_parts_of(*layout_))
    layout_ = std::move(layout);
  else
    *this = DeviceData(std::move(layout), whole());
}

Handle DeviceData::whole() const {
  if (const auto* one = std::get_if<Handle>(&values_)) return *one;
  if (!is_split()) return parts().front();
  return untyped::from_parts("skelcl", device_of(layout_->devices), type_, parts(), 0);
}

std::vector<Handle> DeviceData::cut(const Handle& x) const {
  const std::vector<std::size_t> rows = rows_of_parts();
  if (shape_.size() != 0) {
    const auto blocks = skel::Distribution::block({rows.begin(), rows.end()});
    return untyped::local_parts(Argument(untyped::distribute(Argument(x), blocks)));
  }
  std::vector<Handle> pieces;
  for (const auto& device : layout_->devices)
    pieces.push_back(upload(device_of(*device), type_, shape_with(rows[pieces.size()]), {}));
  return pieces;
}

std::vector<Handle> DeviceData::parts() const {
  if (const auto* one = std::get_if<Handle>(&values_)) values_ = cut(*one);
  if (const auto* arrays = std::get_if<std::vector<Handle>>(&values_)) return *arrays;
  const auto& memory = std::get<std::vector<BufferPart>>(values_);
  std::vector<Handle> pieces;
  for (const std::size_t rows : rows_of_parts()) {
    const skel::Shape shape = shape_with(rows + 2 * halo());
    const Handle piece = untyped::to_array(type_, memory[pieces.size()], &shape);
    pieces.push_back(halo() != 0 ? rows_of(piece, halo(), rows) : piece);
  }
  return pieces;
}

std::vector<Handle> DeviceData::parts_with_halos() const {
  const std::size_t radius = halo();
  std::vector<Handle> pieces = parts();
  if (radius == 0) return pieces;
  const Handle middle = whole();
  const auto beyond = [&](std::size_t row) {
    Handle edge = rows_of(middle, row, 1);
    if (layout_->padding == Padding::NEUTRAL) {
      std::vector<std::byte> neutral = layout_->neutral;
      if (neutral.empty()) neutral.resize(size_of(type_));
      edge = upload(untyped::device_of(middle.get()), type_, {neutral.size() / size_of(type_)}, neutral);
    }
    return untyped::broadcast_to(Argument(edge), shape_with(radius));
  };
  const Handle padded = untyped::concat({beyond(0), middle, beyond(shape_[0].hint() - 1)}, 0);
  if (!is_split()) return {padded};
  std::size_t begin = 0;
  for (Handle& piece : pieces) {
    const auto halo_at = [&](std::size_t row) {
      return moved(rows_of(padded, row, radius), untyped::device_of(piece.get()));
    };
    const std::size_t end = begin + piece->shape[0].hint();
    piece = untyped::concat({halo_at(begin), piece, halo_at(radius + end)}, 0);
    begin = end;
  }
  return pieces;
}

std::span<const BufferPart> DeviceData::buffers() {
  if (!std::holds_alternative<std::vector<BufferPart>>(values_)) {
    std::vector<BufferPart> memory;
    for (const Handle& part : parts_with_halos()) memory.push_back(untyped::to_buffer(Argument(part)));
    values_ = std::move(memory);
  }
  return std::get<std::vector<BufferPart>>(values_);
}

void DeviceData::forget_buffers() {
  if (std::holds_alternative<std::vector<BufferPart>>(values_)) values_ = parts();
}

void DeviceData::drop_halos() {
  if (halo() != 0) forget_buffers();
}

Handle DeviceData::whole_on(const Device& device) const { return moved(whole(), device_of(device)); }

void DeviceData::read(std::span<std::byte> values, std::size_t count) const {
  if (const auto* one = std::get_if<Handle>(&values_)) return untyped::copy_to(Argument(*one), values);
  const std::vector<Handle> pieces = parts();
  if (pieces.size() == 1 || !(is_split() || layout_->combine))
    return untyped::copy_to(Argument(pieces.front()), values);

  // So that the devices work at the same time.
  untyped::eval(pieces);
  if (is_split()) {
    for (const Handle& piece : pieces) {
      const std::size_t bytes = bytes_in(type_, piece->shape);
      untyped::copy_to(Argument(piece), values.first(bytes));
      values = values.subspan(bytes);
    }
    return;
  }
  untyped::copy_to(Argument(pieces.back()), values);
  std::vector<std::byte> other(values.size());
  for (const Handle& piece : std::span(pieces).first(pieces.size() - 1)) {
    untyped::copy_to(Argument(piece), other);
    layout_->combine(other.data(), values.data(), count);
  }
}

}  // namespace skelcl::detail

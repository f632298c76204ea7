#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "layout.h"

// The typed faces of a `Layout`.
namespace skelcl {
namespace detail {

template <class Container>
class Distribution;

template <template <class> class C, class T>
class Distribution<C<T>> {
 public:
  /// None yet.
  Distribution() = default;
  template <class U>
  Distribution(const Distribution<C<U>>& other) : Distribution(other.layout()) {}
  Distribution(const Distribution&) = default;
  Distribution& operator=(const Distribution&) = default;
  virtual ~Distribution() = default;

  bool isValid() const { return layout_->kind != Layout::Kind::None; }
  const DeviceList& devices() const { return layout_->devices; }
  const std::shared_ptr<Device>& device(std::size_t position) const { return devices().at(position); }
  /// In elements, with any halo.
  std::size_t sizeForDevice(const C<T>& container, const std::shared_ptr<Device>& where) const {
    return layout_->count_on(*where, container.store().extents());
  }

  /// For the library.
  const SharedLayout& layout() const { return layout_; }

 protected:
  explicit Distribution(const SharedLayout& layout) : layout_(Layout::suited(layout, typeid(T))) {}

 private:
  SharedLayout layout_ = Layout::none();
};

template <class A, class B>
bool operator==(const Distribution<A>& a, const Distribution<B>& b) {
  return *a.layout() == *b.layout();
}
template <class A, class B>
bool operator!=(const Distribution<A>& a, const Distribution<B>& b) {
  return !(*a.layout() == *b.layout());
}

/// Tells the constructors that adopt a layout from the users'.
struct Adopt {};

template <class Container>
class SingleDistribution : public Distribution<Container> {
 public:
  SingleDistribution(const std::shared_ptr<Device>& where = globalDeviceList.front())
      : Distribution<Container>(Layout::single(where)) {}
  SingleDistribution(Adopt, const SharedLayout& adopted) : Distribution<Container>(adopted) {}
};

template <class Container>
class BlockDistribution : public Distribution<Container> {
 public:
  BlockDistribution(const DeviceList& list = globalDeviceList, const Significances& shares = {})
      : Distribution<Container>(Layout::block(list, shares)) {}
  BlockDistribution(Adopt, const SharedLayout& adopted) : Distribution<Container>(adopted) {}
};

template <class Container>
class CopyDistribution;

template <template <class> class C, class T>
class CopyDistribution<C<T>> : public Distribution<C<T>> {
 public:
  using Combine = std::function<T(const T&, const T&)>;

  CopyDistribution(const DeviceList& list = globalDeviceList, Combine combine = nullptr)
      : Distribution<C<T>>(combine ? Layout::copy(list, &typeid(T), over_ranges(std::move(combine)))
                                   : Layout::copy(list)) {}
  CopyDistribution(Adopt, const SharedLayout& adopted) : Distribution<C<T>>(adopted) {}

 private:
  static Layout::Combine over_ranges(Combine combine) {
    return [combine = std::move(combine)](const void* from, void* into, std::size_t count) {
      T* const elements = static_cast<T*>(into);
      for (std::size_t i = 0; i < count; ++i) {
        T other = elements[i];
        std::memcpy(static_cast<void*>(&other), static_cast<const std::byte*>(from) + i * sizeof(T),
                    sizeof(T));
        elements[i] = combine(other, elements[i]);
      }
    };
  }
};

template <class Container>
class OLDistribution;

template <template <class> class C, class T>
class OLDistribution<C<T>> : public Distribution<C<T>> {
 public:
  OLDistribution(unsigned radius = 1, Padding padding = Padding::NEAREST, T neutral = T(),
                 const DeviceList& list = globalDeviceList)
      : Distribution<C<T>>(Layout::overlap(list, radius, padding, &typeid(T), bytes_of(neutral))) {}
  OLDistribution(Adopt, const SharedLayout& adopted) : Distribution<C<T>>(adopted) {}

  unsigned getOverlapRadius() const { return this->layout()->radius; }
  Padding getPadding() const { return this->layout()->padding; }
  T getNeutralElement() const {
    T value = T();
    if (const std::vector<std::byte>& bytes = this->layout()->neutral; !bytes.empty())
      std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof(T));
    return value;
  }

 private:
  static std::vector<std::byte> bytes_of(const T& value) {
    const auto* const bytes = reinterpret_cast<const std::byte*>(&value);
    return {bytes, bytes + sizeof(T)};
  }
};

/// An object of the class that stands for the layout's kind.
template <class Container>
std::unique_ptr<Distribution<Container>> distribution_of(const SharedLayout& layout) {
  switch (layout->kind) {
    case Layout::Kind::Single: return std::make_unique<SingleDistribution<Container>>(Adopt{}, layout);
    case Layout::Kind::Block: return std::make_unique<BlockDistribution<Container>>(Adopt{}, layout);
    case Layout::Kind::Copy: return std::make_unique<CopyDistribution<Container>>(Adopt{}, layout);
    case Layout::Kind::Overlap: return std::make_unique<OLDistribution<Container>>(Adopt{}, layout);
    case Layout::Kind::None: break;
  }
  return std::make_unique<Distribution<Container>>();
}

}  // namespace detail

/// `X(c)` uses the container only for its type, and `setX(c)` applies that.
namespace distribution {

template <class Container>
std::unique_ptr<detail::Distribution<Container>> Single(
    const Container&, const std::shared_ptr<detail::Device>& where = detail::globalDeviceList.front()) {
  return std::make_unique<detail::SingleDistribution<Container>>(where);
}
template <class Container>
void setSingle(const Container& container,
               const std::shared_ptr<detail::Device>& where = detail::globalDeviceList.front()) {
  container.setDistribution(distribution::Single(container, where));
}

template <class Container>
std::unique_ptr<detail::Distribution<Container>> Block(const Container&) {
  return std::make_unique<detail::BlockDistribution<Container>>();
}
template <class Container>
void setBlock(const Container& container) {
  container.setDistribution(distribution::Block(container));
}

template <class Container>
std::unique_ptr<detail::Distribution<Container>> Copy(
    const Container&, typename detail::CopyDistribution<Container>::Combine combine = nullptr) {
  return std::make_unique<detail::CopyDistribution<Container>>(detail::globalDeviceList, std::move(combine));
}
template <class Container>
void setCopy(const Container& container,
             typename detail::CopyDistribution<Container>::Combine combine = nullptr) {
  container.setDistribution(distribution::Copy(container, std::move(combine)));
}

template <class Container>
std::unique_ptr<detail::Distribution<Container>> OL(const Container&) {
  return std::make_unique<detail::OLDistribution<Container>>();
}
template <class Container>
void setOL(const Container& container) {
  container.setDistribution(distribution::OL(container));
}

}  // namespace distribution
}  // namespace skelcl

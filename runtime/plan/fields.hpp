#pragma once

#include "runtime/plan/plan.hpp"
#include "runtime/support/records.hpp"

// The stored members of a plan. Any change here needs a new format version.
namespace skel::runtime {

template <>
inline constexpr std::tuple fields<Formula>{&Formula::op, &Formula::a, &Formula::b};
template <>
inline constexpr std::tuple fields<Formulas>{&Formulas::parameter_count, &Formulas::constants,
                                             &Formulas::code};
template <>
inline constexpr std::tuple fields<Guard>{&Guard::condition, &Guard::text};
template <>
inline constexpr std::tuple fields<ArraySpec>{&ArraySpec::type, &ArraySpec::extents};
template <>
inline constexpr std::tuple fields<KernelImage>{&KernelImage::name, &KernelImage::code,
                                                &KernelImage::buffer_count, &KernelImage::value_count,
                                                &KernelImage::group_size};
template <>
inline constexpr std::tuple fields<Allocate>{&Allocate::slot, &Allocate::bytes, &Allocate::donors};
template <>
inline constexpr std::tuple fields<BindTickets>{&BindTickets::slot};
template <>
inline constexpr std::tuple fields<Launch>{&Launch::kernel, &Launch::groups, &Launch::buffers,
                                           &Launch::values};
template <>
inline constexpr std::tuple fields<Release>{&Release::slot};
template <>
inline constexpr std::tuple fields<Clear>{&Clear::slot};
template <>
inline constexpr std::tuple fields<Plan>{&Plan::backend, &Plan::formulas,   &Plan::guards,  &Plan::inputs,
                                         &Plan::outputs, &Plan::slot_count, &Plan::kernels, &Plan::steps};

}  // namespace skel::runtime

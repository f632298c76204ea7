#!/usr/bin/env bash
# Checks a moved installation: its programs, its CMake and pkg-config packages, and what its libraries export.
# usage: installation.sh PREFIX LIBRARY_FOLDER VERSION, with the compiler in CXX
source "$(dirname "$0")/common.sh"
prefix=$1 libraries=$1/$2 version=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

[[ $("$prefix/bin/skel-info" cpu) == *"processing elements"* ]]
[[ $("$prefix/bin/skel-sched" --help) == usage:* ]]
run_project "$work/cmake" -DCMAKE_PREFIX_PATH="$prefix"

# skelc reads no header of skel's or Clang's from outside the installation.
read_by_skelc=$(<"$work/cmake/doubling.skelc/doubling.d")
[[ $read_by_skelc == *"$prefix"/*/emmintrin.h* && $read_by_skelc == *"$prefix"/*/skel.hpp* ]]

export PKG_CONFIG_PATH=$libraries/pkgconfig
for pair in uses_skel:skel uses_runtime:skel-runtime; do
  program=${pair%:*}
  read -ra flags <<<"$(pkg-config --cflags --libs "${pair#*:}")"
  "$CXX" -std=c++20 "$project/$program.cpp" -Wl,--no-as-needed "${flags[@]}" -o "$work/$program"
  "$work/$program"
done

# SkelCL's programs are C++17, and name any of its headers.
read -ra flags <<<"$(pkg-config --cflags --libs skelcl)"
for header in "$prefix"/include/{SkelCL,SkelCL/detail,pvsutil}/*.h; do flags+=(-include "$header"); done
"$CXX" -std=c++17 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror "$project/uses_skelcl.cpp" "${flags[@]}" -o "$work/uses_skelcl"
"$work/uses_skelcl"
help=$("$work/uses_skelcl" --help)
[[ $help == *"--side VALUE"*"(default: 3)"* ]]
[[ $(ulimit -c 0; "$work/uses_skelcl" --side 1 2>&1 || echo "status $?") == *"1 rows are too few"*"status 134" ]]

# The runtime brings in no compiler.
loaded=$(ldd "$work/uses_runtime")
[[ $loaded == *libskel_runtime.so* && $loaded != *libskel.so* && $loaded != *LLVM* ]]

for name in skel skel_runtime skelcl; do
  library=$libraries/lib$name.so
  [[ $(realpath "$library") == *"lib$name.so.$version" ]]
  [[ $(readelf -d "$library") == *"soname: [lib$name.so.${version%.*}]"* ]]
  foreign=$(nm -D --defined-only --just-symbols "$library" | sed -E '/^(_Z(NK?|T[ISV]N)(4skel|6skelcl|7pvsutil)|skel_)/d')
  [[ -z $foreign ]]
done

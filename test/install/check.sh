#!/usr/bin/env bash
# Installs skel, moves the installation, and builds a project against it with CMake and with pkg-config.
# usage: check.sh CMAKE BUILD_FOLDER LIBRARY_FOLDER, with the compiler in CXX
set -euxo pipefail
cmake=$1 build=$2 library_folder=$3
project=$(dirname "$0")/project
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for component in skel skelc; do
  "$cmake" --install "$build" --component "$component" --prefix "$work/installed" >/dev/null
done
mv "$work/installed" "$work/moved"

[[ $("$work/moved/bin/skel-info" cpu) == *"processing elements"* ]]
[[ $("$work/moved/bin/skel-sched" --help) == usage:* ]]

"$cmake" -S "$project" -B "$work/cmake" -DCMAKE_PREFIX_PATH="$work/moved"
"$cmake" --build "$work/cmake"
"$work/cmake/uses_skel"
"$work/cmake/uses_runtime"
"$work/cmake/uses_skelcl"
"$work/cmake/uses_skelc"

export PKG_CONFIG_PATH=$work/moved/$library_folder/pkgconfig LD_LIBRARY_PATH=$work/moved/$library_folder
for pair in uses_skel:skel uses_runtime:skel-runtime; do
  program=${pair%:*}
  read -ra flags <<<"$(pkg-config --cflags --libs "${pair#*:}")"
  "$CXX" -std=c++20 "$project/$program.cpp" -Wl,--no-as-needed "${flags[@]}" -o "$work/$program"
  "$work/$program"
done

# SkelCL's programs are C++17, and name any of its headers.
read -ra flags <<<"$(pkg-config --cflags --libs skelcl)"
for header in "$work"/moved/include/{SkelCL,SkelCL/detail,pvsutil}/*.h; do flags+=(-include "$header"); done
"$CXX" -std=c++17 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror "$project/uses_skelcl.cpp" "${flags[@]}" -o "$work/uses_skelcl"
"$work/uses_skelcl"
help=$("$work/uses_skelcl" --help)
[[ $help == *"--side VALUE"*"(default: 3)"* ]]
[[ $(ulimit -c 0; "$work/uses_skelcl" --side 1 2>&1 || echo "status $?") == *"1 rows are too few"*"status 134" ]]

# The runtime brings in no compiler, and no library shows LLVM to the rest of the process.
loaded=$(ldd "$work/uses_runtime")
[[ $loaded == *libskel_runtime.so* && $loaded != *libskel.so* && $loaded != *LLVM* ]]
exported=$(nm -D --defined-only "$work/moved/$library_folder"/libskel*.so)
[[ $exported != *" _ZN4llvm"* && $exported != *" LLVM"* ]]

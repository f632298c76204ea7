#!/usr/bin/env bash
# The three programs of examples/aot agree, and the two that are compiled ahead of time are small and have no LLVM.
# usage: check_example.sh FOLDER RUNTIME_LIBRARY
set -euxo pipefail
folder=$1 runtime=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export SKEL_DEVICE=cpu

for sizes in "123 457" "1 1001"; do
  read -r height width <<<"$sizes"
  "$folder/aot-with-jit" "$height" "$width" >"$work/expected"
  [[ $(wc -l <"$work/expected") == 3 ]]
  for program in aot aot-from-c; do
    LD_DEBUG=libs "$folder/$program" "$height" "$width" 2>"$work/loaded" | diff "$work/expected" -
    loaded=$(<"$work/loaded")
    [[ $loaded == *libskel_runtime.so* && $loaded != *libskel.so* && $loaded != *LLVM* ]]
  done
done

strip -o "$work/program" "$folder/aot"
strip -o "$work/runtime" "$runtime"
(($(cat "$work/program" "$work/runtime" | wc -c) < 3000000))

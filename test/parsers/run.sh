#!/usr/bin/env bash
# usage: run.sh BUILD SECONDS [TARGET...]
# Builds and runs libFuzzer targets. Only the sources that a target's first line lists are instrumented; the
# rest come from the libraries in BUILD.
set -euo pipefail
build=$(realpath "$1")
seconds=$2
shift 2
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
(($#)) || set -- npy plan cache_entry device_text scheduler
work=$build/parsers
export SKEL_CACHE_SIZE=0

clang=(clang++-19 -std=c++20 -O1 -gline-tables-only -I. -Iinclude -D_GLIBCXX_ASSERTIONS -Wno-deprecated-declarations
       -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)

for target; do
  file=test/parsers/$target.cpp
  sources=$(sed -n '1s|^// Instruments:||p' "$file" 2>/dev/null) && [[ $sources ]] ||
    { echo "there is no target '$target' in test/parsers" >&2; exit 2; }
  read -ra sources <<<"$sources $file test/parsers/harness.cpp"
  mkdir -p "$work/objects" "$work/$target.corpus"
  objects=()
  for source in "${sources[@]}"; do
    objects+=("$work/objects/${source//\//-}.o")
    echo "-c $source -o '${objects[-1]}'"
  done >"$work/jobs"
  xargs -a "$work/jobs" -L 1 -P "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" ccache "${clang[@]}"
  "${clang[@]}" "${objects[@]}" -o "$work/$target" -fuse-ld=mold -L"$build/lib" -Wl,-rpath,"$build/lib" \
    -Wl,--as-needed -lskel -lskel_runtime -lfmt
  # Each parser must refuse quickly, and before it allocates much.
  "$work/$target" -max_total_time="$seconds" -timeout=10 -malloc_limit_mb=64 -artifact_prefix="$work/$target-" \
    "$work/$target.corpus" 2>"$work/$target.log" || { tail -n 60 "$work/$target.log"; exit 1; }
  echo "$target: $(tail -n 1 "$work/$target.log")"
done

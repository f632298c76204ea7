#!/usr/bin/env bash
# The bundle's entry point.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
read -ra wrapper <<<"${SKEL_TEST_WRAPPER:-}"

usage() {
  cat <<'END'
usage: run COMMAND

  test [DEVICE...]    Run the tests on those devices, or on all that are present, in one process a program
  fuzz [OPTIONS]      Compare a device with reference on random programs; see run fuzz --help
  math [OPTIONS]      Measure the math functions' errors on a device; see run math --help
  bench [OPTIONS]     Time skel beside its peers; see run bench --help
  examples [DEVICE...]
                      Run the examples that check themselves, at full size; their pictures go to DEVICE/
  photos [DEVICE...]  Compare examples/edges with SciPy on scikit-image's photographs

SKEL_TEST_WRAPPER is put before each test program and example, as in "compute-sanitizer --error-exitcode 1".
If NVIDIA's OpenCL is not registered here, put the line libnvidia-opencl.so.1 in a file DIR/nvidia.icd
and set OCL_ICD_VENDORS=DIR.
END
}

run_tests() {
  local program failed=()
  (($# == 0)) || SKEL_TEST_DEVICES=$*
  # compute-sanitizer hangs on a child that GoogleTest starts with clone, as it does by default.
  export GTEST_DEATH_TEST_USE_FORK=1 SKEL_CACHE_SIZE=0
  export SKEL_TEST_DEVICES GTEST_BRIEF=${GTEST_BRIEF:-1}
  for program in "$here"/test/*; do
    echo "== ${program##*/}"
    "${wrapper[@]}" "$program" || failed+=("${program##*/}")
  done
  ((${#failed[@]} == 0)) || { echo "FAILED: ${failed[*]}"; exit 1; }
  echo "All test programs passed."
}

run_examples() {
  local device name failed=()
  (($# > 0)) || set -- "${SKEL_DEVICE:-}"
  for device; do
    mkdir -p "./${device:-default}"
    for name in analytics conjugate-gradient corners flow heat kmeans mandelbrot nbody option-pricing \
      buffers scale skelcl-dot-product skelcl-life tasks two-processes; do
      echo "== $name"
      TIMEFORMAT="took %1R s"
      time (cd "./${device:-default}" && SKEL_DEVICE=$device "${wrapper[@]}" "$here/examples/$name") ||
        failed+=("$name${device:+ on $device}")
    done
  done
  ((${#failed[@]} == 0)) || { printf "FAILED: %s\n" "${failed[@]}"; exit 1; }
  echo "All examples passed."
}

case ${1:-help} in
  test) run_tests "${@:2}" ;;
  examples) run_examples "${@:2}" ;;
  fuzz) exec "${wrapper[@]}" "$here/bin/skel-fuzz" "${@:2}" ;;
  math) exec "$here/bin/skel-math-sweep" "${@:2}" ;;
  bench) exec python3 "$here/bench/compare.py" --program "$here/bench/skel-bench" "${@:2}" ;;
  photos) exec python3 "$here/examples/check_against_scipy.py" --program "$here/examples/edges" "${@:2}" ;;
  help | -h | --help) usage ;;
  *) usage >&2; exit 2 ;;
esac

#!/usr/bin/env bash
# usage: on_oclgrind.sh LIBRARY SKEL-FUZZ FIRST-SEED LAST-SEED
# Oclgrind interprets OpenCL kernels, and reports stray accesses, races, and barriers that some lanes miss.
set -euo pipefail
[[ -f $1 ]] || { echo "skipped: Oclgrind is not installed"; exit 77; }
export OCL_ICD_VENDORS=$1 SKEL_GUARD=after OCLGRIND_DATA_RACES=1 OCLGRIND_MAX_ERRORS=200
# It cannot run all that its own optimiser makes, and crashes if two threads build at once.
export OCLGRIND_BUILD_OPTIONS=-cl-opt-disable SKEL_THREADS=1

# A loop of compare-and-swap starts from a volatile read, which races by design: the swap checks it.
fail_on_reports() {
  awk -v RS= '/^Read-write data race/ && /load volatile/ && /@_Z[0-9]+atom/ { next }
              /Kernel: |OCLGRIND|FAILED/ { print $0 "\n"; found = 1 }
              END { exit found }'
}

# Oclgrind's limit on reports is for a whole process.
for ((seed = $3; seed <= $4; ++seed)); do
  "$2" --device opencl --kinds small --sizes 1 --seeds "$seed" --jobs 1 --shrink 0 --patience 600 2>&1 |
    fail_on_reports || { echo "seed $seed failed"; exit 1; }
done
echo "seeds $3 to $4 passed"

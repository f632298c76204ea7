"""Times what a program pays before its first result: compiling it, and its first call in a new process."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tables import print_table, verdict
from targets import TARGETS

NAMES = ("first-calls", "headers")
WARM_CPU_MS = 3
HEADERS_SECONDS = 2
# So small that a call is all start-up.
SHRINK = 4096
REPEATS = 5
# Turns the drivers' own caches off.
COLD_CACHES = {"CUDA_CACHE_DISABLE": "1", "POCL_KERNEL_CACHE": "0"}


def first_call_ms(program, device, run, cache, repeats):
    """The median over new processes. `cache` gives each one's folder."""
    def once():
        environment = os.environ | COLD_CACHES | {"SKEL_DEVICE": device, "SKEL_CACHE_DIR": cache(), "SKEL_CACHE_SIZE": ""}
        command = [program, f"--shrink={SHRINK}", "--calls=1", "--host-inputs", run]
        return json.loads(subprocess.check_output(command, env=environment))["first_call_ms"]
    return statistics.median(once() for _ in range(repeats))


def first_calls(program, device, run, repeats):
    """Returns the times with an empty disk cache, and with the one that an earlier process left."""
    with tempfile.TemporaryDirectory(prefix="skel-bench-") as scratch:
        caches = []

        def new_cache():
            caches.append(os.path.join(scratch, str(len(caches))))
            return caches[-1]
        return (first_call_ms(program, device, run, new_cache, repeats),
                first_call_ms(program, device, run, lambda: caches[-1], repeats))


def header_seconds(repeats):
    """Returns the time that each compiler which is present takes for a small program, at best."""
    here = Path(__file__).resolve().parent

    def once(compiler):
        start = time.perf_counter()
        subprocess.check_call([compiler, "-std=c++20", "-O2", "-I", here.parent / "include", "-c",
                               here / "small_program.cpp", "-o", os.devnull], env=os.environ | {"CCACHE_DISABLE": "1"})
        return time.perf_counter() - start
    return {compiler: min(once(compiler) for _ in range(repeats))
            for compiler in ("g++", "clang++-19") if shutil.which(compiler)}


def report_first_calls(program, device, is_cpu, is_quick):
    print(f"== First calls in a new process on {device}, at 1/{SHRINK} of full size", flush=True)
    rows = []
    for row, target in TARGETS.items():
        cold, warm = first_calls(program, device, f"{row}:{target.math}", REPEATS if is_cpu and not is_quick else 1)
        rows.append({"workload": row, "empty disk cache": f"{cold:.1f} ms", "warm disk cache": f"{warm:.2f} ms",
                     "target": f"{WARM_CPU_MS} ms {verdict(warm <= WARM_CPU_MS):6}" if is_cpu else ""})
    print_table(rows)


def report_headers(is_quick):
    print("== Compiling a 20-line program that includes <skel/skel.hpp>, with -O2", flush=True)
    if times := header_seconds(1 if is_quick else REPEATS):
        print_table([{"compiler": compiler, "time": f"{seconds:.2f} s",
                      "target": f"{HEADERS_SECONDS} s {verdict(seconds <= HEADERS_SECONDS):6}"}
                     for compiler, seconds in times.items()])

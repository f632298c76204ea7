"""Times what a program pays before its first result: compiling it, and its first call in a new process."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

NAMES = ("first-calls", "headers")
WARM_CPU_MS = 3
HEADERS_SECONDS = 2
# So small that a call is all start-up.
SHRINK = 4096
REPEATS = 5


def first_call_ms(program, device, run, cache, repeats):
    """The median over new processes. `cache` gives each one's folder."""
    def once():
        # The drivers' own caches are off, so that only skel's can help.
        environment = os.environ | {"SKEL_DEVICE": device, "SKEL_CACHE_DIR": cache(), "SKEL_CACHE_SIZE": "",
                                    "CUDA_CACHE_DISABLE": "1", "POCL_KERNEL_CACHE": "0"}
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

"""Times groups and ranks beside threads, and streaming beside the pinned copy rate."""

import json
import os
import shutil
import subprocess

import run_peers
from tables import duration, print_table, verdict

NAMES = ("groups", "streaming")
SPLIT_ROWS = ("triad", "distance", "heat")
SPLIT_COST = 1.15
RANKS_SPEED = 0.85
MOST_RANKS = 16
# Each reads two arrays of 4 GiB.
STREAMED_ROWS = ("distance", "triad", "scan")
STREAMED_GROWTH = 4
STREAMED_CAP = 1 << 30
STREAMED_SPEED = 0.8
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1",
          "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]


def results_of(program, arguments, device, threads=None, ranks=None):
    environment = os.environ | {"SKEL_DEVICE": device} | ({"SKEL_THREADS": str(threads)} if threads else {})
    launcher = [*MPIRUN, "-n", str(ranks)] if ranks else []
    output = subprocess.check_output([*launcher, program, *arguments], env=environment, text=True)
    return list(map(json.loads, output.splitlines()))


def groups(program, shrink):
    """Returns rows of (workload, set-up, ms, baseline, its ms, the most that the ratio of those may be)."""
    def milliseconds(run, device, threads, ranks=None):
        # Every rank must make the same calls. The slowest one's time counts.
        results = results_of(program, [f"--shrink={shrink}", "--calls=4", run], device, threads, ranks)
        return max(result["ms"] for result in results)

    has_mpi = shutil.which(MPIRUN[0])
    if not has_mpi:
        print("There is no mpirun here, so ranks are left out.")
    rows = []
    for row in SPLIT_ROWS:
        baseline = ("2 threads", milliseconds(row, "cpu", 2), SPLIT_COST)
        rows.append((row, "cpu*2", milliseconds(row, "cpu*2", 2), *baseline))
        if has_mpi:
            rows.append((row, "2 ranks", milliseconds(row, "mpi", 1, ranks=2), *baseline))
    if has_mpi:
        count = min(len(os.sched_getaffinity(0)), MOST_RANKS)
        rows.append(("nbody, fast", f"{count} ranks", milliseconds("nbody:fast", "mpi", 1, ranks=count),
                     f"{count} threads", milliseconds("nbody:fast", "cpu", count), 1 / RANKS_SPEED))
    return rows


def streaming(program, shrink):
    """As `groups`. The baseline is the time that the inputs take to reach the device from pinned memory."""
    device = f"cuda:0@{STREAMED_CAP // shrink}"
    rate = results_of(program, ["--copy-rate"], device)[0]["bytes_per_ms"]
    results = results_of(program, [f"--shrink={shrink}", f"--grow={STREAMED_GROWTH}", "--calls=1", *STREAMED_ROWS], device)
    return [(result["row"], f"{result['input_bytes'] / 2**30:.3g} GiB through {STREAMED_CAP / shrink / 2**30:.3g}",
             result["ms"], f"copies at {rate / 1e6:.1f} GB/s", result["input_bytes"] / rate, 1 / STREAMED_SPEED)
            for result in results]


def report(program, name, shrink, has_targets):
    """Returns whether all ran."""
    print(f"== {name}", flush=True)
    try:
        rows = (groups if name == "groups" else streaming)(program, shrink)
    except subprocess.CalledProcessError as error:
        run_peers.note(f"{name} failed with status {error.returncode}")
        return False
    print_table([{"workload": row, "set-up": set_up, "skel": duration(ms), "beside": f"{peer}: {duration(peer_ms)}",
                  "speed": f"{peer_ms / ms:.0%}",
                  "target": f"{1 / most:.0%} {verdict(ms <= most * peer_ms):6}" if has_targets else ""}
                 for row, set_up, ms, peer, peer_ms, most in rows])
    return True

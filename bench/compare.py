#!/usr/bin/env python3
"""Times skel and its peers in one run, and prints them side by side with the targets.

A missed target is only reported. The status is non-zero if skel fails or computes a wrong value.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import run_peers


@dataclass
class Target:
    h100_ms: float
    # The bytes that must move at the H100's copy rate, or the instructions at its peak.
    h100_floor_ms: float
    # On the CPU: the speed-up over the hand-written loop, or else a time.
    cpu_speed_up: float | None = None
    cpu_ms: float | None = None
    cpu_first_call_ms: float = 100
    h100_first_call_ms: float = 50
    math: str = "precise"


TARGETS = {
    "triad": Target(1.08, 1.07, cpu_speed_up=1.1, cpu_first_call_ms=15),
    "black-scholes": Target(0.46, 0.45, cpu_speed_up=1.3, cpu_first_call_ms=15, math="fast"),
    "distance": Target(0.71, 0.70, cpu_speed_up=1.0),
    "column-sum": Target(0.36, 0.35, cpu_speed_up=1.0),
    "transpose-add": Target(1.10, 1.07, cpu_speed_up=1.1),
    "jacobi": Target(0.75, 0.71, cpu_speed_up=1.0),
    "heat": Target(1.8, 0.71, cpu_speed_up=3.0, h100_first_call_ms=250),
    "edges": Target(1.1, 0.71, cpu_speed_up=1.2, h100_first_call_ms=250),
    "small": Target(0.006, 0.0036, cpu_ms=0.001, cpu_first_call_ms=15),
}
OPENCL_OVER_CUDA = 1.25
ODD_SIZE_COST = 1.15
AS_GOOD_AS = 1.02
CPU_SHRINK = 4
MIB = 1 << 20
COLD_CACHES = {"SKEL_CACHE_SIZE": "0", "CUDA_CACHE_DISABLE": "1", "POCL_KERNEL_CACHE": "0"}


def backend_of(device):
    return device.split(":")[0]


def duration(ms):
    if ms is None:
        return ""
    return f"{ms * 1000:.2f} us" if ms < 0.1 else f"{ms:.3f} ms"


def verdict(met):
    return "met" if met else "MISSED"


def print_table(rows):
    """Prints a list of dicts, leaving out the columns that are empty."""
    columns = [name for name in dict.fromkeys(name for row in rows for name in row)
               if any(row.get(name) for row in rows)]
    lines = [columns] + [[row.get(name, "") for name in columns] for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*lines)]
    for first, *rest in lines:
        print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")
    print(flush=True)


class Comparison:
    def __init__(self, options, has_cuda):
        self.options = options
        self.has_cuda = has_cuda
        self.cuda_ms = {}
        self.failed = False

    def shrink(self, backend):
        """OpenCL beside a CUDA device is taken to be the same card, and otherwise to be the CPU."""
        on_gpu = backend == "cuda" or (backend == "opencl" and self.has_cuda)
        return self.options.shrink * (1 if on_gpu else CPU_SHRINK)

    def measure(self, device, row, math, offset=0):
        """Runs one row in a process of its own, so that it inherits no kernels and no pooled memory."""
        command = [self.options.program, row, f"--shrink={self.shrink(backend_of(device))}", f"--offset={offset}"]
        environment = {**os.environ, **COLD_CACHES, "SKEL_DEVICE": device, "SKEL_MATH": math}
        run = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
        if run.returncode != 0:
            run_peers.note(f"{row} on {device} failed with status {run.returncode}")
            self.failed = True
            return None
        return json.loads(run.stdout)

    def target_ms(self, backend, row, peer_ms):
        target = TARGETS[row]
        if self.options.shrink != 1:
            return None
        if backend == "cuda":
            best = min(peer_ms.values(), default=float("inf"))
            at_floor = best <= AS_GOOD_AS * target.h100_floor_ms
            return max(target.h100_ms, AS_GOOD_AS * best) if at_floor else target.h100_ms
        if backend == "opencl" and row in self.cuda_ms:
            return OPENCL_OVER_CUDA * self.cuda_ms[row]
        if backend == "cpu":
            return peer_ms["hand"] / target.cpu_speed_up if target.cpu_speed_up and "hand" in peer_ms else target.cpu_ms
        return None

    def speed_cells(self, backend, row, ms, peer_ms):
        cells = {}
        if limit := self.target_ms(backend, row, peer_ms):
            cells = {"target": duration(limit), "skel/target": f"{ms / limit:.2f} {verdict(ms <= limit):6}"}
        return cells | {peer: f"{duration(time)} ({time / ms:.2f}x)" for peer, time in peer_ms.items()}

    def overhead_cells(self, device, row, math, result):
        target = TARGETS[row]
        first_call = f"{result['first_call_ms']:.1f} ms"
        if limit := {"cpu": target.cpu_first_call_ms, "cuda": target.h100_first_call_ms}.get(backend_of(device)):
            first_call += f" of {limit:3} {verdict(result['first_call_ms'] <= limit):6}"
        peak, needed = result["peak_bytes"], result["input_and_output_bytes"]
        bound = needed + max(0.02 * needed, MIB)
        cells = {
            "first call": first_call,
            "launches": str(result["launches"]),
            "peak MiB": f"{peak / MIB:.1f} of {bound / MIB:6.1f} {verdict(peak <= bound):6}",
            "warm allocations": f"{result['warm_allocations']} {verdict(result['warm_allocations'] == 0):6}",
        }
        for offset in (-1, 1) if self.options.odd else ():
            if odd := self.measure(device, row, math, offset):
                cost = odd["ms"] / odd["input_elements"] / (result["ms"] / result["input_elements"])
                cells[f"size {offset:+}"] = f"{cost:.2f}x {verdict(cost <= ODD_SIZE_COST):6}"
        return cells

    def report(self, device, peer_times):
        backend = backend_of(device)
        print(f"== {device}, at 1/{self.shrink(backend)} of full size", flush=True)
        speed, overhead = [], []
        for row in self.options.rows:
            for math in dict.fromkeys([TARGETS[row].math, "precise"]):
                has_target = math == TARGETS[row].math
                label = {"workload": row if TARGETS[row].math == "precise" else f"{row}, {math}"}
                result = self.measure(device, row, math)
                speed.append(label | {"skel": duration(result["ms"]) if result else "FAILED"})
                if result and has_target:
                    speed[-1] |= self.speed_cells(backend, row, result["ms"], peer_times[row])
                    overhead.append(label | self.overhead_cells(device, row, math, result))
                    if backend == "cuda":
                        self.cuda_ms[row] = result["ms"]
        print_table(speed)
        if overhead:
            print_table(overhead)


def parse_options():
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"by default, all of: {', '.join(TARGETS)}")
    parser.add_argument("--device", action="append", dest="devices", metavar="DEVICE",
                        help="may be repeated; by default, the CPU and the first CUDA device")
    parser.add_argument("--peers", default=",".join(run_peers.NAMES), metavar="LIST",
                        help="'none', or some of %(default)s (PyTorch and JAX); by default, all")
    parser.add_argument("--odd", action="store_true", help="also time each extent one smaller and one larger")
    parser.add_argument("--shrink", type=int, default=1, metavar="N",
                        help="a quick check on 1/N of the elements, with no peers and no time targets")
    parser.add_argument("--program", type=Path, default=Path("build/bench/skel-bench"), help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()

    options.rows = options.rows or list(TARGETS)
    options.peers = [] if options.peers == "none" else options.peers.split(",")
    for kind, given, known in (("row", options.rows, TARGETS), ("peer", options.peers, run_peers.NAMES)):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"no {kind} is called '{unknown[0]}': choose from {', '.join(known)}")
    if options.shrink < 1:
        parser.error("--shrink must be at least 1")
    return options


def main():
    options = parse_options()
    listing = subprocess.check_output([options.program, "--list-devices"], text=True)
    present = [line.split("\t")[0] for line in listing.splitlines()]
    has_cuda = "cuda" in map(backend_of, present)
    devices = options.devices or ["cpu"] + ["cuda"] * has_cuda
    devices.sort(key=lambda device: backend_of(device) != "cuda")  # OpenCL's target comes from CUDA's time.
    backends = list(map(backend_of, devices))
    if absent := set(backends) - set(map(backend_of, present)):
        sys.exit(f"bench: there is no {absent.pop()} device here, only {', '.join(present)}")

    built = run_peers.Peers(options.peers if options.shrink == 1 else [], backends, options.rows,
                        options.program.parent / "peers")
    print(listing.expandtabs(12))
    comparison = Comparison(options, has_cuda)
    for device, backend in zip(devices, backends):
        comparison.report(device, built.measure(backend))
    print("Beside each peer's time is skel's speed-up over it. CUDA's targets are for one H100.")
    return 1 if comparison.failed else 0


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Times skel and its peers in one run, and prints them side by side with the targets.

A missed target is only reported. The status is non-zero if skel fails or computes a wrong value.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Callable, NamedTuple

import run_peers
import scaling
import start_up
import sweep
import whole_programs
import workloads
from targets import TARGETS


class OwnProgram(NamedTuple):
    """A row that skel-bench-ROW measures and prints. Its arguments come before the devices."""
    heading: str
    arguments: Callable[[int], list]  # Takes --shrink.


PROGRAMS = {
    "tasks": OwnProgram("Small tasks; many in flight should reach 100,000 a second on the CPU and 50,000 on an H100",
                        lambda shrink: [max(10_000 // shrink, 100)]),
    "launch": OwnProgram("A raw launch; it should take at most 1.5 us more than the bare driver's", lambda shrink: []),
    "kernels": OwnProgram("Kernels in OpenCL C; the ratio should be at most 1.0 on the CPU and 1.1 on an H100",
                          lambda shrink: ["--only=tiled product 16", f"--shrink={shrink}"]),
    "functions": OwnProgram("Functions in OpenCL C; each ratio should be at most 1.15", lambda shrink: [shrink]),
    "aot": OwnProgram("Ahead of time; the first call should add under 1 ms, and each ratio be at most 1.1, or 1.15 "
                      "beside a lambda", lambda shrink: [shrink]),
    "reproducible": OwnProgram("Math::reproducible; the ratio should be at most 1.5 on an H100 and 2.5 on the CPU",
                               lambda shrink: [10**8 // shrink]),
    "matmul": OwnProgram("matmul beside its library; each ratio should be at most 1.05", lambda shrink: [shrink]),
    "types": OwnProgram("16-bit and complex elements, beside as many bytes of float or double", lambda shrink: [shrink]),
}
ROWS = [*TARGETS, *PROGRAMS, "programs", "sweep", *start_up.NAMES, *scaling.NAMES]
CPU_SHRINK = 4


def backend_of(name):
    return re.match("[a-z]*", name)[0]


class Device:
    """A device, and how this run uses it."""

    def __init__(self, name, options, has_cuda):
        self.name = name
        self.backend = backend_of(name)
        # OpenCL beside a CUDA device is taken to be the same card, and otherwise to be the CPU.
        self.is_gpu = self.backend == "cuda" or (self.backend == "opencl" and has_cuda)
        self.shrink = options.shrink * (1 if self.is_gpu else CPU_SHRINK)
        has_python_peers = "python" in options.peers and options.shrink == 1 and self.backend in ("cpu", "cuda")
        self.python_backend = self.backend if has_python_peers else None


def report_own_program(options, row, devices):
    print(f"== {PROGRAMS[row].heading}", flush=True)
    command = [f"{options.program}-{row}", *map(str, PROGRAMS[row].arguments(options.shrink)),
               *(device.name for device in devices)]
    status = subprocess.run(command).returncode
    print()
    return status == 0


def report_programs(options, device):
    shrink = options.shrink * (1 if device.is_gpu else whole_programs.CPU_SHRINK)
    return whole_programs.report(options.program, device.name, shrink, device.python_backend)


def report_sweep(options, device):
    input_bytes = (sweep.GPU_BYTES if device.is_gpu else sweep.CPU_BYTES) // options.shrink
    return sweep.report(options.program, device.name, input_bytes, device.python_backend, options.all_points)


def report_first_calls(options, device):
    start_up.report_first_calls(options.program, device.name, device.backend == "cpu", options.shrink != 1)
    return True


def report_scaling(options, name, has_cuda):
    device = Device("cuda" if name == "streaming" else "cpu", options, has_cuda)
    if device.is_gpu and not has_cuda:
        print(f"== {name}: left out, since there is no CUDA device\n")
        return True
    return scaling.report(options.program, name, device.shrink, options.shrink == 1)


# Like the other reports, each returns whether all ran and had the right values.
BY_DEVICE = {"programs": report_programs, "sweep": report_sweep, "first-calls": report_first_calls}


def parse_options():
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"by default, all of: {', '.join(ROWS)}")
    parser.add_argument("--device", action="append", dest="devices", metavar="DEVICE",
                        help="may be repeated; by default, the CPU and the first CUDA device")
    parser.add_argument("--peers", default=",".join(run_peers.NAMES), metavar="LIST",
                        help="'none', or some of %(default)s (the last is PyTorch and JAX); by default, all")
    parser.add_argument("--odd", action="store_true", help="also time each extent one smaller and one larger")
    parser.add_argument("--all-points", action="store_true", help="list every point of the sweep, not only those that miss")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the speed-ups over the peers; needs Matplotlib")
    parser.add_argument("--shrink", type=int, default=1, metavar="N",
                        help="a quick check on 1/N of the elements, with no peers and no time targets")
    parser.add_argument("--program", type=Path, default=Path("build/bench/skel-bench"), help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()

    options.rows = options.rows or [row for row in ROWS if not (options.devices and row in scaling.NAMES)]
    options.scaling = [row for row in options.rows if row in scaling.NAMES]
    options.peers = [] if options.peers == "none" else options.peers.split(",")
    for kind, given, known in (("row", options.rows, ROWS), ("peer", options.peers, run_peers.NAMES)):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"no {kind} is called '{unknown[0]}': choose from {', '.join(known)}")
    if options.shrink < 1:
        parser.error("--shrink must be at least 1")
    options.programs = [row for row in PROGRAMS if row in options.rows]
    options.by_device = [row for row in BY_DEVICE if row in options.rows]
    options.times_headers = "headers" in options.rows
    options.rows = [row for row in options.rows if row in TARGETS]
    return options


def main():
    options = parse_options()
    if options.chart:
        import chart  # Before the runs, so that a missing Matplotlib wastes none.
    os.environ["SKEL_CACHE_SIZE"] = "0"  # No row finds kernels that an earlier run left.
    listing = subprocess.check_output([options.program, "--list-devices"], text=True)
    present = [line.split("\t")[0] for line in listing.splitlines()]
    has_cuda = "cuda" in map(backend_of, present)
    devices = [Device(name, options, has_cuda) for name in options.devices or ["cpu"] + ["cuda"] * has_cuda]
    devices.sort(key=lambda device: device.backend != "cuda")  # OpenCL's target comes from CUDA's time.
    backends = [device.backend for device in devices]
    if absent := set(backends) - set(map(backend_of, present)):
        sys.exit(f"bench: there is no {absent.pop()} device here, only {', '.join(present)}")

    built = run_peers.Peers(options.peers if options.shrink == 1 and options.rows else [], backends, options.rows,
                            options.program.parent / "peers")
    print(listing.expandtabs(12))
    tables = workloads.Tables(options)
    if options.rows:
        for device in devices:
            tables.report(device, built.measure(device.backend))
        print("Beside each peer's time is skel's speed-up over it. CUDA's targets are for one H100.\n")
    if options.chart:
        chart.draw(tables.speed_ups, options.chart)
    is_good = not tables.failed
    for row in options.programs:
        is_good &= report_own_program(options, row, devices)
    for row in options.by_device:
        for device in devices:
            is_good &= BY_DEVICE[row](options, device)
    if options.times_headers:
        start_up.report_headers(options.shrink != 1)
    for name in options.scaling:
        is_good &= report_scaling(options, name, has_cuda)
    return 0 if is_good else 1


if __name__ == "__main__":
    sys.exit(main())

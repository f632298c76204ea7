#!/usr/bin/env python3
"""Times skel and its peers in one run, and prints them side by side with the targets.

A missed target is only reported. The status is non-zero if skel fails or computes a wrong value.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, NamedTuple

import run_peers
import scaling
import start_up
import sweep
import whole_programs
from tables import duration, print_table, verdict


@dataclass
class Target:
    h100_ms: float
    # The bytes that must move at the H100's copy rate, or the instructions at its peak.
    h100_floor_ms: float | None
    # On the CPU: the speed-up over the hand-written loop, or else a time.
    cpu_speed_up: float | None = None
    cpu_ms: float | None = None
    cpu_first_call_ms: float = 100
    h100_first_call_ms: float = 50
    opencl_over_cuda: float = 1.25
    math: str = "precise"
    # Beyond the inputs and outputs: how many more arrays of the inputs' size it may hold.
    spare_arrays: int = 0
    # Whether the output may take as much memory as the input.
    output_may_be_oversized: bool = False

    def memory_bound(self, input_bytes, output_bytes):
        needed = (1 + self.spare_arrays) * input_bytes + (input_bytes if self.output_may_be_oversized else output_bytes)
        return needed + max(0.02 * needed, MIB)


TARGETS = {
    "triad": Target(1.08, 1.07, cpu_speed_up=1.1, cpu_first_call_ms=15),
    "black-scholes": Target(0.46, 0.45, cpu_speed_up=1.3, cpu_first_call_ms=15, math="fast"),
    "distance": Target(0.71, 0.70, cpu_speed_up=1.0),
    "column-sum": Target(0.36, 0.35, cpu_speed_up=1.0),
    "transpose-add": Target(1.10, 1.07, cpu_speed_up=1.1),
    "scan": Target(1.18, 1.07, cpu_speed_up=1.5, opencl_over_cuda=2),
    "softmax": Target(0.73, 0.71, cpu_speed_up=1.8),
    "jacobi": Target(0.75, 0.71, cpu_speed_up=1.0),
    "heat": Target(1.8, 0.71, cpu_speed_up=3, h100_first_call_ms=250, spare_arrays=1),
    "edges": Target(1.1, 0.71, cpu_speed_up=1.2, h100_first_call_ms=250),
    "nbody": Target(2.2, 1.7, cpu_speed_up=1.0, math="fast"),
    "nearest": Target(0.8, 0.51, cpu_speed_up=1.0, h100_first_call_ms=250, math="fast"),
    "small": Target(0.006, 0.0036, cpu_ms=0.001, cpu_first_call_ms=15),
    "filter": Target(0.75, 0.54, opencl_over_cuda=2, output_may_be_oversized=True),
    "histogram": Target(0.40, 0.35),
    "sort": Target(7, None, opencl_over_cuda=2, spare_arrays=2),
}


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
ODD_OFFSETS = (-1, 1)
ODD_SIZE_COST = 1.15
AS_GOOD_AS = 1.02
CPU_SHRINK = 4
MIB = 1 << 20
COLD_CACHES = {"CUDA_CACHE_DISABLE": "1", "POCL_KERNEL_CACHE": "0"}


class Run(NamedTuple):
    row: str
    math: str
    # Is added to every extent.
    offset: int = 0

    def __str__(self):
        return f"{self.row}:{self.math}:{self.offset}"


def backend_of(device):
    return re.match("[a-z]*", device)[0]


class Comparison:
    def __init__(self, options, has_cuda):
        self.options = options
        self.has_cuda = has_cuda
        self.cuda_ms = {}
        # By device, then by row, then by peer.
        self.speed_ups = {}
        self.failed = False

    def is_gpu(self, backend):
        """OpenCL beside a CUDA device is taken to be the same card, and otherwise to be the CPU."""
        return backend == "cuda" or (backend == "opencl" and self.has_cuda)

    def shrink(self, backend):
        return self.options.shrink * (1 if self.is_gpu(backend) else CPU_SHRINK)

    def measure(self, device, runs):
        """Returns the result of each run that did not fail.

        On the CPU each row has a process of its own, so that its first call finds no pooled memory. Opening any
        other device takes longer than a row does, so there they share one process, until one fails.
        """
        backend = backend_of(device)
        environment = {**os.environ, **COLD_CACHES, "SKEL_DEVICE": device}
        results = {}
        while runs:
            batch = [run for run in runs if backend != "cpu" or run.row == runs[0].row]
            command = [self.options.program, f"--shrink={self.shrink(backend)}", *map(str, batch)]
            process = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
            finished = list(map(json.loads, process.stdout.splitlines()))
            results.update(zip(batch, finished))
            if process.returncode != 0:
                batch = batch[:len(finished) + 1]
                run_peers.note(f"{batch[-1]} on {device} failed with status {process.returncode}")
                self.failed = True
            runs = runs[len(batch):]
        return results

    def target_ms(self, backend, row, peer_ms):
        target = TARGETS[row]
        if self.options.shrink != 1:
            return None
        if backend == "cuda":
            best = min(peer_ms.values(), default=float("inf"))
            at_floor = target.h100_floor_ms and best <= AS_GOOD_AS * target.h100_floor_ms
            return max(target.h100_ms, AS_GOOD_AS * best) if at_floor else target.h100_ms
        if backend == "opencl" and row in self.cuda_ms:
            return target.opencl_over_cuda * self.cuda_ms[row]
        if backend == "cpu":
            speed_ups = {"hand": target.cpu_speed_up, "halide": 1}
            return min((peer_ms[peer] / speed_up for peer, speed_up in speed_ups.items() if speed_up and peer in peer_ms),
                       default=target.cpu_ms)
        return None

    def speed_cells(self, backend, row, ms, peer_ms):
        cells = {}
        if limit := self.target_ms(backend, row, peer_ms):
            cells = {"target": duration(limit), "skel/target": f"{ms / limit:.2f} {verdict(ms <= limit):6}"}
        return cells | {peer: f"{duration(time)} ({time / ms:.2f}x)" for peer, time in peer_ms.items()}

    def overhead_cells(self, device, run, results):
        target, result = TARGETS[run.row], results[run]
        first_call = f"{result['first_call_ms']:.1f} ms"
        if limit := {"cpu": target.cpu_first_call_ms, "cuda": target.h100_first_call_ms}.get(backend_of(device)):
            first_call += f" of {limit:3} {verdict(result['first_call_ms'] <= limit):6}"
        peak, bound = result["peak_bytes"], target.memory_bound(result["input_bytes"], result["output_bytes"])
        cells = {
            "first call": first_call,
            "launches": str(result["launches"]),
            "peak MiB": f"{peak / MIB:.1f} of {bound / MIB:6.1f} {verdict(peak <= bound):6}",
            "warm allocations": f"{result['warm_allocations']} {verdict(result['warm_allocations'] == 0):6}",
        }
        for offset in ODD_OFFSETS:
            if odd := results.get(run._replace(offset=offset)):
                cost = odd["ms"] / odd["input_bytes"] / (result["ms"] / result["input_bytes"])
                cells[f"size {offset:+}"] = f"{cost:.2f}x {verdict(cost <= ODD_SIZE_COST):6}"
        return cells

    def report(self, device, peer_times):
        backend = backend_of(device)
        print(f"== {device}, at 1/{self.shrink(backend)} of full size", flush=True)
        runs = []
        for row in dict.fromkeys(self.options.rows):
            mode = TARGETS[row].math
            runs += dict.fromkeys([Run(row, mode), Run(row, "precise")])
            runs += [Run(row, mode, offset) for offset in ODD_OFFSETS if self.options.odd]
        results = self.measure(device, runs)

        speed, overhead = [], []
        for run in (run for run in runs if run.offset == 0):
            row, result = run.row, results.get(run)
            label = {"workload": row if TARGETS[row].math == "precise" else f"{row}, {run.math}"}
            speed.append(label | {"skel": duration(result["ms"]) if result else "FAILED"})
            if result and run.math == TARGETS[row].math:
                speed[-1] |= self.speed_cells(backend, row, result["ms"], peer_times[row])
                overhead.append(label | self.overhead_cells(device, run, results))
                self.speed_ups.setdefault(device, {})[row] = {peer: ms / result["ms"] for peer, ms in peer_times[row].items()}
                if backend == "cuda":
                    self.cuda_ms[row] = result["ms"]
        print_table(speed)
        if overhead:
            print_table(overhead)

    def python_peers_backend(self, backend):
        """None if PyTorch and JAX are not to run beside this back end."""
        is_wanted = "python" in self.options.peers and self.options.shrink == 1 and backend in ("cpu", "cuda")
        return backend if is_wanted else None

    def report_programs(self, device):
        backend = backend_of(device)
        shrink = self.options.shrink * (1 if self.is_gpu(backend) else whole_programs.CPU_SHRINK)
        self.failed |= not whole_programs.report(self.options.program, device, shrink, self.python_peers_backend(backend))

    def report_sweep(self, device):
        backend = backend_of(device)
        input_bytes = (sweep.GPU_BYTES if self.is_gpu(backend) else sweep.CPU_BYTES) // self.options.shrink
        self.failed |= not sweep.report(self.options.program, device, input_bytes, self.python_peers_backend(backend),
                                        self.options.all_points)

    def report_first_calls(self, device):
        print(f"== First calls in a new process on {device}, at 1/{start_up.SHRINK} of full size", flush=True)
        is_cpu = backend_of(device) == "cpu"
        repeats = start_up.REPEATS if is_cpu and self.options.shrink == 1 else 1
        rows = []
        for row, target in TARGETS.items():
            cold, warm = start_up.first_calls(self.options.program, device, f"{row}:{target.math}", repeats)
            rows.append({"workload": row, "empty disk cache": f"{cold:.1f} ms", "warm disk cache": f"{warm:.2f} ms",
                         "target": f"{start_up.WARM_CPU_MS} ms {verdict(warm <= start_up.WARM_CPU_MS):6}" if is_cpu else ""})
        print_table(rows)

    def report_headers(self):
        print("== Compiling a 20-line program that includes <skel/skel.hpp>, with -O2", flush=True)
        limit = start_up.HEADERS_SECONDS
        if times := start_up.header_seconds(start_up.REPEATS if self.options.shrink == 1 else 1):
            print_table([{"compiler": compiler, "time": f"{seconds:.2f} s", "target": f"{limit} s {verdict(seconds <= limit):6}"}
                         for compiler, seconds in times.items()])

    def report_scaling(self, name):
        backend = "cuda" if name == "streaming" else "cpu"
        if backend == "cuda" and not self.has_cuda:
            print(f"== {name}: left out, since there is no CUDA device\n")
            return
        print(f"== {name}", flush=True)
        try:
            rows = getattr(scaling, name)(self.options.program, self.shrink(backend))
        except subprocess.CalledProcessError as error:
            run_peers.note(f"{name} failed with status {error.returncode}")
            self.failed = True
            return
        print_table([{"workload": row, "set-up": set_up, "skel": duration(ms), "beside": f"{peer}: {duration(peer_ms)}",
                      "speed": f"{peer_ms / ms:.0%}",
                      "target": f"{1 / most:.0%} {verdict(ms <= most * peer_ms):6}" if self.options.shrink == 1 else ""}
                     for row, set_up, ms, peer, peer_ms, most in rows])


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
    options.by_device = [row.replace("-", "_") for row in ("programs", "sweep", "first-calls") if row in options.rows]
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
    devices = options.devices or ["cpu"] + ["cuda"] * has_cuda
    devices.sort(key=lambda device: backend_of(device) != "cuda")  # OpenCL's target comes from CUDA's time.
    backends = list(map(backend_of, devices))
    if absent := set(backends) - set(map(backend_of, present)):
        sys.exit(f"bench: there is no {absent.pop()} device here, only {', '.join(present)}")

    built = run_peers.Peers(options.peers if options.shrink == 1 and options.rows else [], backends, options.rows,
                        options.program.parent / "peers")
    print(listing.expandtabs(12))
    comparison = Comparison(options, has_cuda)
    if options.rows:
        for device, backend in zip(devices, backends):
            comparison.report(device, built.measure(backend))
        print("Beside each peer's time is skel's speed-up over it. CUDA's targets are for one H100.\n")
    if options.chart:
        chart.draw(comparison.speed_ups, options.chart)
    for row in options.programs:
        print(f"== {PROGRAMS[row].heading}", flush=True)
        command = [f"{options.program}-{row}", *map(str, PROGRAMS[row].arguments(options.shrink)), *devices]
        comparison.failed |= subprocess.run(command).returncode != 0
        print()
    for name in options.by_device:
        for device in devices:
            getattr(comparison, f"report_{name}")(device)
    if options.times_headers:
        comparison.report_headers()
    for name in options.scaling:
        comparison.report_scaling(name)
    return 1 if comparison.failed else 0


if __name__ == "__main__":
    sys.exit(main())

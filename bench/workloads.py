"""Runs the workloads of skel-bench, and prints them beside their peers and targets."""

import json
import os
import subprocess
from typing import NamedTuple

import run_peers
from start_up import COLD_CACHES
from tables import duration, print_table, verdict
from targets import MIB, ODD_SIZE_COST, TARGETS

ODD_OFFSETS = (-1, 1)


class Run(NamedTuple):
    row: str
    math: str
    # Is added to every extent.
    offset: int = 0

    def __str__(self):
        return f"{self.row}:{self.math}:{self.offset}"


class Tables:
    """CUDA goes before OpenCL, whose targets come from its times."""

    def __init__(self, options):
        self.options = options
        self.cuda_ms = {}
        # By device, then by row, then by peer.
        self.speed_ups = {}
        self.failed = False

    def measure(self, device, runs):
        """Returns the result of each run that did not fail.

        On the CPU each row has a process of its own, so that its first call finds no pooled memory. Opening any
        other device takes longer than a row does, so there they share one process, until one fails.
        """
        environment = {**os.environ, **COLD_CACHES, "SKEL_DEVICE": device.name}
        results = {}
        while runs:
            batch = [run for run in runs if device.backend != "cpu" or run.row == runs[0].row]
            command = [self.options.program, f"--shrink={device.shrink}", *map(str, batch)]
            process = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
            finished = list(map(json.loads, process.stdout.splitlines()))
            results.update(zip(batch, finished))
            if process.returncode != 0:
                batch = batch[:len(finished) + 1]
                run_peers.note(f"{batch[-1]} on {device.name} failed with status {process.returncode}")
                self.failed = True
            runs = runs[len(batch):]
        return results

    def speed_cells(self, backend, row, ms, peer_ms):
        cells = {}
        if self.options.shrink == 1 and (limit := TARGETS[row].time_bound(backend, peer_ms, self.cuda_ms.get(row))):
            cells = {"target": duration(limit), "skel/target": f"{ms / limit:.2f} {verdict(ms <= limit):6}"}
        return cells | {peer: f"{duration(time)} ({time / ms:.2f}x)" for peer, time in peer_ms.items()}

    def overhead_cells(self, device, run, results):
        target, result = TARGETS[run.row], results[run]
        first_call = f"{result['first_call_ms']:.1f} ms"
        if limit := {"cpu": target.cpu_first_call_ms, "cuda": target.h100_first_call_ms}.get(device.backend):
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
        print(f"== {device.name}, at 1/{device.shrink} of full size", flush=True)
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
                speed[-1] |= self.speed_cells(device.backend, row, result["ms"], peer_times[row])
                overhead.append(label | self.overhead_cells(device, run, results))
                self.speed_ups.setdefault(device.name, {})[row] = {peer: ms / result["ms"] for peer, ms in peer_times[row].items()}
                if device.backend == "cuda":
                    self.cuda_ms[row] = result["ms"]
        print_table(speed)
        if overhead:
            print_table(overhead)

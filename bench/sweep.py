"""The sweep: simple operations over many sizes, shapes, views and element types, in search of cliffs.

A point is written as skel-bench-sweep takes it. Run this file to list them, for inputs of so many bytes.
"""

import math
import os
import statistics
import subprocess
import sys
from typing import NamedTuple

import run_peers
from tables import duration, print_table

GPU_BYTES = 1 << 29
CPU_BYTES = 1 << 28
ELEMENT_BYTES = {"u8": 1, "i16": 2, "f32": 4, "f64": 8}
CACHE_BYTES = 1 << 25
SECTOR_BYTES = 32
OVER_FLOOR = 2
# Many of PyTorch's single operations are at the floor themselves.
OVER_EAGER = 1.02
ALONG_AN_AXIS = ("sum", "cumsum", "softmax")


def points_on(shape, kind="f32", view="dense", along=ALONG_AN_AXIS):
    """The operations that make sense on one input."""
    rank = len(shape)
    work = [("map", 0), ("stencil", "all")]
    work += [(operation, axis) for operation in along for axis in range(rank)
             if operation != "softmax" or kind.startswith("f")]
    if rank == 2 and view != "transposed":
        work += [("transpose", 0)]
    if rank > 2:
        work += [("transpose", axis) for axis in range(rank)]
        work += [("stencil", axis) for axis in range(rank) if shape[axis] >= 8]
    extents = "x".join(str(max(extent, 2)) for extent in shape)
    return [f"{operation}:{kind}:{extents}:{axis}:{view}" for operation, axis in work]


def families(input_bytes):
    """Returns the points by family. The first point gives the copy rate."""
    count = input_bytes // 4
    side, cube = math.isqrt(count), round(count ** (1 / 3))
    thin = [length for length in (2, 3, 8, 33, 128, 1000, 4096) if length * length <= count]
    small = [1 << power for power in range(10, 28, 3) if 1 << power < count]
    inputs = {
        "sizes": [points_on([count]), points_on([side, side]), *(points_on([size]) for size in small),
                  *(points_on([math.isqrt(size)] * 2) for size in small)],
        "odd sizes": [points_on([count - 1]), points_on([side // 4 * 4 + 1] * 2),
                      *(points_on([size + 1]) for size in small[::2])],
        "aspect ratios": [points_on(shape, along=("broadcast", "argmax", *ALONG_AN_AXIS))
                          for length in thin for shape in ([count // length, length], [length, count // length])],
        "ranks 3 and 4": [points_on(shape) for shape in (
            [cube] * 3, [cube - 3, cube + 1, cube + 3], [side // 2, side // 2, 3],
            [count // (3 * 224 * 224), 3, 224, 224], [count // (56 * 56 * 64), 56, 56, 64])],
        "views": [points_on(shape, view=view) for view, shape in (
            ("misaligned", [count]), ("misaligned", [side, side]), ("strided", [count // 2]),
            ("strided", [side, side // 2]), ("transposed", [side, side]))],
        "element types": [],
    }
    for kind in ("u8", "i16", "f64"):
        count = input_bytes // ELEMENT_BYTES[kind]
        side = math.isqrt(count) // 64 * 64
        shapes = [count], [side, side], [side + 1, side - 1], [count // 3, 3]
        inputs["element types"] += [points_on(shape, kind) for shape in shapes]
        inputs["element types"] += [points_on([round(count ** (1 / 3))] * 3, kind, along=())[:2]]
    return {family: [point for points in lists for point in points] for family, lists in inputs.items()}


class Result(NamedTuple):
    family: str
    point: str
    ms: float
    # None within the cache.
    floor_ms: float | None
    # A lower bound, where PyTorch had already lost on a smaller input.
    eager_ms: float | None

    def is_cliff(self):
        return self.floor_ms is not None and self.ms > OVER_FLOOR * self.floor_ms

    def loses(self):
        return self.eager_ms is not None and self.ms > OVER_EAGER * self.eager_ms


def bytes_read_again(point):
    """A softmax must read its input twice if the cache cannot hold a row, with the rows that share its sectors."""
    operation, kind, extents, axis, _ = point.split(":")
    if operation != "softmax":
        return 0
    shape = [int(extent) for extent in extents.split("x")]
    row_bytes = shape[int(axis)] * min(math.prod(shape[int(axis) + 1:]) * ELEMENT_BYTES[kind], SECTOR_BYTES)
    return math.prod(shape) * ELEMENT_BYTES[kind] if row_bytes >= CACHE_BYTES else 0


def measure(program, device, input_bytes, peer_backend):
    """Returns the results, and whether every point ran and had the right values."""
    family_of = {point: family for family, points in reversed(families(input_bytes).items()) for point in points}
    points = list(dict.fromkeys(point for points in families(input_bytes).values() for point in points))
    run = subprocess.run([f"{program}-sweep", *points], env={**os.environ, "SKEL_DEVICE": device},
                         stdout=subprocess.PIPE, text=True)
    own = {point: (float(ms), int(size)) for point, ms, size in map(str.split, run.stdout.splitlines())}
    if points[0] not in own:
        return [], False
    eager = {}
    if peer_backend:
        lines = run_peers.python_lines("sweep_peers.py", ["torch"], [peer_backend], run.stdout)
        eager = {point: float(ms) for point, ms in lines}
    copy_ms, copy_bytes = own[points[0]]
    ms_a_byte = min(copy_ms, eager.get(points[0], copy_ms)) / copy_bytes
    floors = {point: (size + bytes_read_again(point)) * ms_a_byte for point, (_, size) in own.items() if size >= input_bytes / 2}
    results = [Result(family_of[point], point, ms, floors.get(point), eager.get(point)) for point, (ms, _) in own.items()]
    return results, run.returncode == 0


def summary(family, results):
    ratios = [result.ms / result.floor_ms for result in results if result.floor_ms] or [math.nan]
    return {"family": family, "points": str(len(results)), "median/floor": f"{statistics.median(ratios):.2f}",
            "worst/floor": f"{max(ratios):.2f}", "cliffs": str(sum(map(Result.is_cliff, results))),
            "lose to eager": str(sum(map(Result.loses, results))) if results[0].eager_ms else ""}


def report(program, device, input_bytes, peer_backend, all_points):
    """Returns whether every point ran and had the right values."""
    print(f"== The sweep on {device}; no point should take over {OVER_FLOOR} times its floor, or lose to eager", flush=True)
    results, is_good = measure(program, device, input_bytes, peer_backend)
    if listed := [result for result in results if all_points or result.is_cliff() or result.loses()]:
        print_table([{"point": point, "skel": duration(ms), "skel/floor": f"{ms / floor:.2f}" if floor else "",
                      "skel/eager": f"{ms / eager:.2f}" if eager else ""} for _, point, ms, floor, eager in listed])
    if results:
        print_table([summary(family, [result for result in results if result.family == family])
                     for family in dict.fromkeys(result.family for result in results)])
    return is_good


if __name__ == "__main__":
    for name, members in families(int(sys.argv[1]) if sys.argv[1:] else CPU_BYTES).items():
        print(*(f"{point}\t{name}" for point in members), sep="\n")

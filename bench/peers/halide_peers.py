"""Times the stencil chains in Halide, with schedules tuned by hand. Use: halide_peers.py cpu [row...]

Prints lines of "ROW halide MILLISECONDS". As in cpu_peers.cpp, the result is allocated once, outside the timing.
"""
import statistics
import sys
import time

import halide as hl
import numpy as np

SIDE = 8192
BLUR = [1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16]
x, y = hl.Var("x"), hl.Var("y")


def stage(value):
    func = hl.Func()
    func[x, y] = value
    return func


def edges(u):
    across = stage(sum(hl.f32(BLUR[i]) * u[x + i, y] for i in range(5)))
    g = stage(sum(hl.f32(BLUR[i]) * across[x, y + i] for i in range(5)))
    gx = g[x + 2, y] + 2 * g[x + 2, y + 1] + g[x + 2, y + 2] - g[x, y] - 2 * g[x, y + 1] - g[x, y + 2]
    gy = g[x, y + 2] + 2 * g[x + 1, y + 2] + g[x + 2, y + 2] - g[x, y] - 2 * g[x + 1, y] - g[x + 2, y]
    return [across, g, stage(hl.sqrt(gx * gx + gy * gy))]


def heat(u):
    steps = []
    for _ in range(16):
        u = stage(hl.f32(0.25) * (u[x + 1, y] + u[x + 1, y + 2] + u[x, y + 1] + u[x + 2, y + 1]))
        steps.append(u)
    return steps


def edges_in_numpy(u):
    height, width = u.shape
    u = sum(BLUR[i] * u[:, i:width - 4 + i] for i in range(5))
    u = sum(BLUR[i] * u[i:height - 4 + i] for i in range(5))
    across, down = u[:, 2:] - u[:, :-2], u[2:] - u[:-2]
    return np.hypot(across[:-2] + 2 * across[1:-1] + across[2:], down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:])


def heat_in_numpy(u):
    for _ in range(16):
        u = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


def schedule(stages, lanes, width, height):
    """Fuses all stages in tiles, where each slides down its last few rows. Keeping whole tiles is a third slower."""
    *inner, result = stages
    column, row, tile = hl.Var("column"), hl.Var("row"), hl.Var("tile")
    result.tile(x, y, column, row, width, height).fuse(x, y, tile).parallel(tile).vectorize(column, lanes)
    for func in inner:
        func.store_at(result, tile).compute_at(result, row).store_in(hl.MemoryType.Stack)
        func.align_storage(x, lanes).vectorize(x, lanes)
    return result


def pipeline(stages_of, target, tile):
    source = hl.ImageParam(hl.Float(32), 2)
    return source, schedule(stages_of(source), target.natural_vector_size(hl.Float(32)), *tile)


def measure(stages_of, in_numpy, margin, tile):
    target = hl.get_host_target().with_feature(hl.TargetFeature.NoAsserts)
    source, result = pipeline(stages_of, target, tile)
    run = result.compile_to_callable([source], target)
    given = np.random.default_rng(1).random((SIDE, SIDE), np.float32) + np.float32(0.5)
    made = np.empty((SIDE - margin, SIDE - margin), np.float32)
    times = []
    for _ in range(8):
        start = time.perf_counter()
        run(given, made)
        times.append((time.perf_counter() - start) * 1e3)
    np.testing.assert_allclose(made[-64:], in_numpy(given[-64 - margin:]), rtol=1e-4, atol=1e-4)
    return statistics.median(times[1:])


# The tiles, as (width, height), did best in a search. The fastest on this machine counts.
ROWS = {
    "edges": (edges, edges_in_numpy, 6, [(8186, 128), (8186, 64), (2048, 128)]),
    "heat": (heat, heat_in_numpy, 32, [(1024, 256), (2048, 256), (512, 512)]),
}

if __name__ == "__main__":
    for name in sys.argv[2:] or ROWS:
        *workload, tiles = ROWS[name]
        print(name, "halide", f"{min(measure(*workload, tile) for tile in tiles):.6g}", flush=True)

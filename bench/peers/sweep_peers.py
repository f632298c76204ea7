"""Times PyTorch eager on points of the sweep. Use: sweep_peers.py cuda|cpu

Reads lines of "POINT SKEL_MILLISECONDS BYTES", and prints lines of "POINT MILLISECONDS". Some shapes take PyTorch
minutes, so it first tries a part of the input, and prints that time if it is already twice skel's for the whole.
A map's result is in row-major order, as skel's is, whatever the order of its input.
"""
import sys
import time

import torch

DEVICE = sys.argv[1]
TYPES = {"u8": torch.uint8, "i16": torch.int16, "f32": torch.float32, "f64": torch.float64}


def make(shape, dtype, view):
    stored = {"dense": shape, "misaligned": [*shape[:-1], shape[-1] + 1], "strided": [*shape[:-1], shape[-1] * 2],
              "transposed": shape[::-1]}[view]
    period = torch.randint(8, (4099,), device=DEVICE).to(dtype)
    size = torch.Size(stored).numel()
    x = period.repeat(size // len(period) + 1)[:size].view(stored)
    return x.T if view == "transposed" else x[..., {"misaligned": slice(1, None), "strided": slice(0, None, 2)}.get(view, slice(None))]


def softmax(x, axis):
    e = torch.exp(x - x.amax(axis, True))
    return e / e.sum(axis, True)


def stencil(x, axes):
    centre = [slice(1, -1) if axis in axes else slice(None) for axis in range(x.dim())]
    total = x[tuple(centre)]
    for axis in axes:
        for side in slice(0, -2), slice(2, None):
            total = total + x[(*centre[:axis], side, *centre[axis + 1:])]
    return total


def work(operation, x, axis):
    if operation == "stencil":
        axes = [each for each in range(x.dim()) if axis in ("all", str(each)) and x.shape[each] >= 8]
        return lambda: stencil(x, axes)
    axis = int(axis)
    if operation == "broadcast":
        line = make([extent if each == axis else 1 for each, extent in enumerate(x.shape)], x.dtype, "dense")
        return lambda: x + line
    return {
        "map": lambda: (x + 1).contiguous(),
        "sum": lambda: x.sum(axis, dtype=x.dtype),
        "argmax": lambda: x.argmax(axis),
        "cumsum": lambda: x.cumsum(axis, dtype=x.dtype),
        "softmax": lambda: softmax(x, axis),
        "transpose": lambda: x.movedim(axis, 0 if axis == x.dim() - 1 else -1).contiguous(),
    }[operation]


def milliseconds(call, calls):
    start = time.perf_counter()
    for _ in range(calls):
        call()
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e3 / calls


for point, skel_ms, size in map(str.split, sys.stdin):
    operation, kind, extents, axis, view = point.split(":")
    whole = [int(extent) for extent in extents.split("x")]
    for shrink in (256, 16, 1) if int(size) > 1 << 24 else (1,):
        shape = list(whole)
        shape[shape.index(max(shape))] //= shrink
        if min(shape) < min(min(whole), 8):
            continue
        call = work(operation, make(shape, TYPES[kind], view), axis)
        milliseconds(call, 1)
        ms = milliseconds(call, 1)
        if ms > 2 * float(skel_ms) and (shrink > 1 or ms > 2):
            break
    else:
        ms = sorted(milliseconds(call, int(min(max(2 / ms, 1), 1000))) for _ in range(3))[1]
    print(point, f"{ms:.6g}", flush=True)

#!/usr/bin/env python3
"""Sends a PyTorch or NumPy tensor through a shared library that skelc built, and back, with no copy."""

import argparse
import ctypes
import sys

CAPSULE_NAME = b"dltensor"


class Status(ctypes.Structure):
    _fields_ = [("code", ctypes.c_int), ("message", ctypes.c_char_p)]


class TensorStart(ctypes.Structure):
    """The first members of a DLTensor, which is itself the first of a DLManagedTensor."""

    _fields_ = [("data", ctypes.c_void_p), ("device_type", ctypes.c_int), ("device_id", ctypes.c_int)]


open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))
make_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi))


class Result:
    """A DLManagedTensor for one call of from_dlpack, whose tensor then owns the memory."""

    def __init__(self, address):
        self.capsule = make_capsule(address, CAPSULE_NAME, None)
        start = TensorStart.from_address(address)
        self.data, self.device = start.data, (start.device_type, start.device_id)

    def __dlpack__(self, **options):
        return self.capsule

    def __dlpack_device__(self):
        return self.device


def call(function, x, stream):
    """Calls one of skelc's _on_stream functions. The CPU ignores the stream."""
    capsule = x.__dlpack__()
    result = ctypes.c_void_p()
    function.restype = Status
    status = function(ctypes.c_void_p(open_capsule(capsule, CAPSULE_NAME)), ctypes.byref(result),
                      ctypes.c_void_p(stream))
    if status.code != 0:
        raise RuntimeError(status.message.decode())
    return Result(result.value)


def check(claim, holds):
    print(("ok: " if holds else "WRONG: ") + claim)
    if not holds:
        sys.exit(1)


def with_torch(library, device):
    import torch  # First, since it may bring a newer C++ library than the system has.

    softmax = ctypes.CDLL(library).kernels_softmax_on_stream
    # On a stream of its own, behind a long product. Nothing waits until the values are compared.
    stream = torch.cuda.Stream() if device == "cuda" else None
    with torch.cuda.stream(stream):
        side = 4096 if stream else 256
        factor = torch.rand(side, side, device=device)
        for name, view in ("compact", lambda x: x), ("transposed", lambda x: x.T):
            x = view(factor @ factor / side)
            result = call(softmax, x, stream.cuda_stream if stream else 0)
            y = torch.from_dlpack(result)
            check(f"{name}: PyTorch took skel's memory, on {y.device}",
                  y.data_ptr() == result.data and y.device == x.device)
            check(f"{name}: the values are torch.softmax's", torch.allclose(y, x.softmax(1), rtol=1e-4, atol=0))


def with_numpy(library):
    import numpy as np

    softmax = ctypes.CDLL(library).kernels_softmax_on_stream
    values = np.random.default_rng(1).random((300, 200), np.float32)
    for name, x in ("compact", values), ("reversed and strided", values[::-1, 1::3]):
        result = call(softmax, x, 0)
        y = np.from_dlpack(result)
        check(f"{name}: NumPy took skel's memory", y.ctypes.data == result.data)
        check(f"{name}: the values are NumPy's", np.allclose(y, np.exp(x) / np.exp(x).sum(1, keepdims=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libkernels.so")
    parser.add_argument("tensors", choices=["cuda", "cpu", "numpy"], help="PyTorch's on that device, or NumPy's")
    arguments = parser.parse_args()
    if arguments.tensors == "numpy":
        with_numpy(arguments.library)
    else:
        with_torch(arguments.library, arguments.tensors)


if __name__ == "__main__":
    main()

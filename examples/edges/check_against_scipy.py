#!/usr/bin/env python3
"""Compares the edges program with scipy.ndimage on scikit-image's photographs, to within one grey level."""

import argparse
import importlib.resources
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage import io

PHOTOGRAPHS = ["astronaut.png", "coffee.png"]


def expected_edges(photograph):
    image = io.imread(photograph)[..., :3] @ np.array([0.299, 0.587, 0.114])
    for axis in (1, 0):
        image = ndimage.correlate1d(image, np.array([1, 4, 6, 4, 1]) / 16, axis, mode="nearest")
    strength = np.hypot(*(ndimage.sobel(image, axis, mode="nearest") for axis in (0, 1)))
    return strength * 255 / strength.max()


def matches(program, device, photograph, output):
    label = f"{device:10} {photograph.name:14}"
    environment = {**os.environ, "SKEL_DEVICE": device}
    run = subprocess.run([program, photograph, output], env=environment, capture_output=True, text=True)
    if run.returncode != 0:
        print(label, f"FAILED with status {run.returncode}: {run.stderr.strip()}")
        return False
    difference = np.abs(io.imread(output) - expected_edges(photograph)).max()
    print(label, f"differs by at most {difference:.4f} grey levels:", "ok" if difference <= 1 else "FAILED")
    return difference <= 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/examples/edges", help="default: %(default)s")
    parser.add_argument("devices", nargs="*", default=["cpu"], metavar="DEVICE", help="default: cpu")
    options = parser.parse_args()
    if not os.access(options.program, os.X_OK):
        parser.error(f"{options.program} is not there: run ./dev build, or give --program")

    data = importlib.resources.files("skimage") / "data"
    with tempfile.TemporaryDirectory() as folder:
        results = [
            matches(options.program, device, data / name, Path(folder) / "edges.png")
            for device in options.devices
            for name in PHOTOGRAPHS
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

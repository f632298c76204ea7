"""Runs the k-means example, whose path is the argument, on good and bad files."""

import math
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
# Around (1, 1) and (21, 11), each at a squared distance of 2.
POINTS = [0, 0, 2, 0, 0, 2, 2, 2, 20, 10, 22, 10, 20, 12, 22, 12]


def npy(descr, code, shape, values):
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}".ljust(117) + "\n"
    return b"\x93NUMPY\x01\x00" + struct.pack(f"<H{len(header)}s{len(values)}{code}", len(header), header.encode(), *values)


def run(content):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "points.npy")
        path.write_bytes(content)
        return subprocess.run([PROGRAM, "--clusters", "2", path], capture_output=True, text=True)


class Files(unittest.TestCase):
    def test_both_float_types_are_clustered(self):
        for descr, code in (("<f4", "f"), ("<f8", "d")):
            result = run(npy(descr, code, (8, 2), POINTS))
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertIn("inertia 16\nok", result.stdout)

    def test_bad_files_name_the_cause(self):
        for content, cause in ((npy("<f4", "f", (16,), POINTS), "must be a matrix"),
                               (npy("<f4", "f", (1, 16), POINTS), "at least 2 rows"),
                               (npy("<f4", "f", (8, 2), [math.nan] + POINTS[1:]), "finite"),
                               (npy("<f4", "f", (8, 2), POINTS)[:-4], "cut off"),
                               (npy("<f8", "d", (8, 2), POINTS)[:-4], "cut off"),
                               (npy("<i4", "i", (8, 2), POINTS), "element type")):
            result = run(content)
            self.assertEqual(result.returncode, 1)
            self.assertIn(cause, result.stderr)


unittest.main()

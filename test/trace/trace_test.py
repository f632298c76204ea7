#!/usr/bin/env python3
"""Checks SKEL_TRACE, SKEL_PERF_MAP and explain's drawings.

usage: trace_test.py PROGRAM (cpu | opencl | cuda | tools | processes MPIRUN...)
"""

import json
import os
import pathlib
import resource
import signal
import subprocess
import sys
import tempfile
import unittest

program, part, *mpirun = sys.argv[1:]


class Trace:
    def __init__(self, path):
        # Decimal times keep nanoseconds that floats would blur.
        events = json.loads(path.read_bytes().decode(), parse_float=lambda text: int(text.replace(".", "")))
        self.tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        self.title, = (e["args"]["name"] for e in events if e["name"] == "process_name")
        self.slices = [dict(e, track=self.tracks[e["tid"]]) for e in events if e["ph"] == "X"]

    def find(self, category, name=""):
        return [s for s in self.slices if s["cat"] == category and name in s["name"]]

    def kernels(self):
        return [s["name"] for s in self.find("kernel")]


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)
        self.path = self.folder / "run.json"

    def start(self, task, prefix=(), before=None, **variables):
        environment = dict(os.environ, SKEL_TRACE=str(self.path), SKEL_DEVICE="cpu", SKEL_CACHE_SIZE="0",
                           SKEL_RUNTIME_DIR=str(self.folder)) | variables
        return subprocess.run([*prefix, program, task], env=environment, capture_output=True, text=True,
                              preexec_fn=before)

    def succeed(self, *arguments, **variables):
        outcome = self.start(*arguments, **variables)
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        return outcome.stdout


class OnDevice(Case):
    def test_the_timeline_has_all_the_work(self):
        waited = 1000 * int(self.succeed("work", SKEL_DEVICE=part))
        trace = Trace(self.path)
        self.assertEqual(len(trace.find("compile", "plan")), 2)
        self.assertEqual({s["track"] for s in trace.find("compile", "skel_map")}, {"skel-compiler"})
        self.assertTrue(trace.find("compile", "<source>"))
        self.assertRegex(" ".join(trace.kernels()), r"^(skel_map_cos\w* ){2}negate increment skel_map_knee$")
        self.assertEqual([s["name"] for s in trace.find("task")],
                         ["start kernel increment", "deliver kernel increment"])
        self.assertIn('"a\\b\n\u00e9\ufffd\ufffd', trace.tracks.values())

        brief, long = trace.find("kernel", "cos")
        self.assertLess(long["dur"], waited * 1.01)
        if part != "cpu":
            self.assertEqual({s["track"] for s in trace.find("kernel")}, {part + ":0"})
            self.assertEqual(trace.find("copy", "from the host")[0]["args"], {"device": part + ":0", "bytes": 4000})
            self.assertGreaterEqual(long["ts"], trace.find("queue", "cos")[1]["ts"])
        # Had the host's clock timed the launch alone, it would be a few microseconds.
        self.assertGreater(long["dur"], 1_000_000)
        self.assertGreaterEqual(long["ts"], brief["ts"] + brief["dur"])

        # Perfetto drops a slice that overlaps another on its track without nesting.
        for a in trace.slices:
            for b in trace.slices:
                if a["tid"] == b["tid"] and a["ts"] < b["ts"] < a["ts"] + a["dur"]:
                    self.assertLessEqual(b["ts"] + b["dur"], a["ts"] + a["dur"], (a, b))


class Processes(Case):
    def test_children_have_files_of_their_own(self):
        self.path.write_text("An older and longer file. " * 1000)
        self.succeed("children")
        self.assertEqual(Trace(self.path).kernels(), ["skel_sum_sqrt", "skel_sum_tan"])
        self.assertEqual(sorted(Trace(path).kernels() for path in self.folder.glob("run.*.json")),
                         [["skel_sum_exp"], ["skel_sum_sin"]])

    def test_ranks_have_files_of_their_own(self):
        self.succeed("brief", mpirun, SKEL_DEVICE="mpi")
        self.assertFalse(self.path.exists())
        for rank in range(3):
            trace = Trace(self.folder / f"run.rank{rank}.json")
            self.assertEqual(trace.title, f"skel-traced, rank {rank}")
            self.assertTrue(trace.kernels())

    def test_a_file_that_cannot_be_written_is_an_error(self):
        os.mkfifo(self.folder / "pipe")
        for name, cause in ("absent/run.json", "No such file"), (".", "Is a directory"), ("pipe", "No such device"):
            outcome = self.start("brief", SKEL_TRACE=f"{self.folder}/{name}")
            self.assertEqual(outcome.returncode, 3)
            self.assertIn(f"SKEL_TRACE: cannot write {self.folder}/{name}: {cause}", outcome.stderr)

    def test_a_file_that_fills_up_is_an_error_and_stays_whole(self):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (700, 700))

        outcome = self.start("work", before=limit)
        self.assertEqual(outcome.returncode, 3)
        self.assertIn("SKEL_TRACE: cannot write", outcome.stderr)
        self.assertTrue(Trace(self.path).slices)

    def test_nothing_is_written_unasked(self):
        self.succeed("brief", SKEL_TRACE=" ", before=lambda: os.chdir(self.folder))
        self.assertEqual(list(self.folder.iterdir()), [])


class Tools(Case):
    def test_perf_is_told_the_names_of_kernels(self):
        self.succeed("work", SKEL_PERF_MAP="1")
        path = pathlib.Path(f"/tmp/perf-{Trace(self.path).slices[0]['pid']}.map")
        self.addCleanup(path.unlink)
        entries = sorted((int(start, 16), int(size, 16), name)
                         for start, size, name in map(str.split, path.read_text().splitlines()))
        self.assertEqual({name for _, _, name in entries}, set(Trace(self.path).kernels()))
        for (start, size, _), (following, _, _) in zip(entries, entries[1:]):
            self.assertTrue(start < start + size <= following)
        self.assertIn("SKEL_PERF_MAP must be 0 or 1", self.start("brief", SKEL_PERF_MAP="yes").stderr)

    def test_dot_reads_a_drawing(self):
        drawn = subprocess.run(["dot", "-Tjson0"], input=self.succeed("draw"), capture_output=True, text=True)
        self.assertEqual((drawn.returncode, drawn.stderr), (0, ""))
        graph = json.loads(drawn.stdout)
        labels = [node["label"] for node in graph["objects"]]
        arrows = [(labels[edge["tail"]], labels[edge["head"]]) for edge in graph["edges"]]
        self.assertTrue(any(tail == "input: f32 {1024, 1024}" and "kernel 1: sum" in head for tail, head in arrows))
        self.assertTrue(any("the sort" in tail and head.startswith("result") for tail, head in arrows))
        self.assertTrue(any("is apart from kernel 1 because" in label for label in labels))
        self.assertTrue(any(label.startswith("On cpu*2") for label in labels))


if __name__ == "__main__":
    case = {"processes": Processes, "tools": Tools}.get(part, OnDevice)
    if case is OnDevice:
        probe = subprocess.run([program, "open"], env=dict(os.environ, SKEL_DEVICE=part), capture_output=True)
        if probe.returncode == 3:
            print("skipped:", probe.stderr.decode())
            sys.exit(77)
    unittest.main(argv=[sys.argv[0], case.__name__])

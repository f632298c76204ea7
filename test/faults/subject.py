"""Runs skel-test-subject, which SKEL_TEST_SUBJECT names, with a disk cache of the test's own."""

import os
import subprocess
import sys
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path

PATIENCE_SECONDS = 300
SKIPPED_STATUS = 77


def start(*words, before=None, **variables):
    """A variable that is None is unset."""
    environment = {name: str(value) for name, value in (os.environ | variables).items() if value is not None}
    return subprocess.Popen([os.environ["SKEL_TEST_SUBJECT"], *map(str, words)], env=environment, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=before)


class Outcome:
    def __init__(self, process, patience=PATIENCE_SECONDS):
        try:
            output, self.errors = process.communicate(timeout=patience)
        finally:
            process.kill()
        self.status = process.returncode
        self.lines = defaultdict(list)
        for name, value in (line.split(" ", 1) for line in output.splitlines()):
            self.lines[name].append(value)

    def __getitem__(self, name):
        [value] = self.lines[name]
        return value

    def numbers(self, name):
        return list(map(int, self.lines[name]))

    @property
    def compiles(self):
        return int(self["compiles"])


def absence_of(device):
    """Why there is no such device, if there is none."""
    return Outcome(start("device", SKEL_DEVICE=device, SKEL_CACHE_SIZE=0)).errors


class SubjectTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="skel-tests-")
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        self.cache = self.scratch / "cache"

    def start(self, *words, **options):
        return start(*words, **{"SKEL_CACHE_DIR": self.cache, "SKEL_CACHE_SIZE": None} | options)

    def finish(self, process, patience=PATIENCE_SECONDS):
        outcome = Outcome(process, patience)
        self.assertEqual(outcome.status, 0, outcome.errors)
        return outcome

    def subject(self, *words, **options):
        return self.finish(self.start(*words, **options))

    def entries(self):
        return sorted(path for path in self.cache.glob("*/*") if path.name != "tally")


def main():
    if absence := absence_of(os.environ["SKEL_DEVICE"]):
        print("skipped:", absence)
        sys.exit(SKIPPED_STATUS if "there is no device" in absence else 1)
    unittest.main(verbosity=2)

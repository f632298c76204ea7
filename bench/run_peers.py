"""Builds and runs the programs in peers/, each of which prints lines of "ROW PEER MILLISECONDS"."""

import hashlib
import importlib.util
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "peers"


@dataclass
class Program:
    name: str
    source: str
    backends: list
    # The compiler and its flags, or None for Python.
    compiler: str | None
    # The program's own name for each row that it has, or None if it takes the rows as they are named.
    rows: dict | None = None
    # What a program in Python imports.
    modules: tuple = ("torch", "jax")

    def names_for(self, rows):
        """Maps the program's own names to those of `rows` that it has."""
        if self.rows is None:
            return {row: row for row in rows}
        return {self.rows[row]: row for row in rows if row in self.rows}

    def missing_tool(self):
        if self.compiler is None:
            return next((name for name in self.modules if not importlib.util.find_spec(name)), None)
        tool = self.compiler.split()[0]
        return None if shutil.which(tool) else tool


PROGRAMS = [
    Program("hand", "cpu_peers.cpp", ["cpu"],
            "g++ -std=c++20 -O3 -march=native -mprefer-vector-width=512 -ffast-math -fopenmp -DNDEBUG"
            " -I/usr/include/eigen3"),
    Program("hand", "hand_peers.cu", ["cuda"], "nvcc -O3 -arch=sm_90 -std=c++17 -fmad=false",
            {row: row for row in ("heat", "edges", "nbody", "nearest")}),
    Program("cub", "cub_peers.cu", ["cuda"], "nvcc -O3 -arch=sm_90 --extended-lambda",
            {"distance": "dot", "scan": "scan", "filter": "compact", "histogram": "histogram", "sort": "sort"}),
    Program("halide", "halide_peers.py", ["cpu"], None, {"edges": "edges", "heat": "heat"}, ("halide", "numpy")),
    Program("python", "python_peers.py", ["cpu", "cuda"], None),
]
NAMES = sorted({program.name for program in PROGRAMS})


def note(message):
    print(message, file=sys.stderr, flush=True)


def python_lines(source, packages, arguments, given=""):
    """Runs one of the Python peers on the input `given`, and returns the fields of each line that it prints."""
    if missing := [name for name in packages if not importlib.util.find_spec(name)]:
        note(f"Skipping {source}: {missing[0]} is not installed")
        return []
    run = subprocess.run([sys.executable, SOURCES / source, *arguments], input=given, stdout=subprocess.PIPE, text=True)
    if run.returncode != 0:
        note(f"{source} failed with status {run.returncode}")
    return [line.split() for line in run.stdout.splitlines()]


def build(program, folder):
    """Returns the command that runs the program, or None if it cannot be built."""
    source = SOURCES / program.source
    if program.compiler is None:
        return [sys.executable, source]
    # -march=native ties a binary to the machine that built it.
    key = source.read_text() + (SOURCES / "rows.hpp").read_text() + program.compiler + platform.node()
    binary = folder / f"{source.stem}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    if not binary.exists():
        note(f"Building {program.source}")
        folder.mkdir(parents=True, exist_ok=True)
        if subprocess.run([*program.compiler.split(), source, "-o", binary]).returncode != 0:
            note(f"Skipping {program.source}: it did not build")
            return None
    return [binary]


class Peers:
    """The programs that have any of `rows` on any of `backends`, all built before anything is timed."""

    def __init__(self, names, backends, rows, folder):
        wanted = []
        for program in PROGRAMS:
            if program.name in names and set(backends) & set(program.backends) and program.names_for(rows):
                if tool := program.missing_tool():
                    note(f"Skipping {program.source}: {tool} is not installed")
                else:
                    wanted.append(program)
        with ThreadPoolExecutor() as pool:
            commands = list(pool.map(lambda program: build(program, folder), wanted))
        self.built = [(program, command) for program, command in zip(wanted, commands) if command]
        self.rows = rows

    def measure(self, backend):
        """Returns milliseconds by row, then by peer."""
        times = {row: {} for row in self.rows}
        for program, command in self.built:
            if backend not in program.backends:
                continue
            names = program.names_for(self.rows)
            arguments = list(names) if program.compiler else [backend, *names]
            run = subprocess.run(command + arguments, stdout=subprocess.PIPE, text=True)
            if run.returncode != 0:
                note(f"{program.source} failed with status {run.returncode}")
            for fields in map(str.split, run.stdout.splitlines()):
                if len(fields) >= 3 and fields[0] in names:
                    times[names[fields[0]]][fields[1]] = float(fields[2])
        return times

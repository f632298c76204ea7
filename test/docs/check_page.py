#!/usr/bin/env python3
"""Builds and runs the code blocks of one page against an installation, in a scratch folder, and checks its links."""

import argparse
import ast
import contextlib
import functools
import importlib.util
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile

from blocks import blocks_of

INCLUDE = re.compile(r"^#include .*", re.MULTILINE)
PRELUDE = """#include <iostream>
#include <skel/runtime.hpp>
#include <skel/skel.hpp>
#include <vector>
using namespace skel;
"""


class Failure(Exception):
    pass


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode != 0:
        raise Failure(f"status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


@functools.cache
def is_present(need):
    if need == "checkout":  # Such commands build and test skel itself.
        return False
    if need in ("cuda", "opencl"):
        return subprocess.run(["skel-info", need], capture_output=True).returncode == 0
    return bool(shutil.which(need) or importlib.util.find_spec(need))


class Page:
    def __init__(self, path, compiler):
        self.path = path
        self.compiler = compiler
        self.blocks = [block for block in blocks_of(path.read_text()) if block.language != "text"]
        self.fragments = [block for block in self.blocks
                          if block.language == "cpp" and not block.file_name and "int main(" not in block.text]

    def placed(self, block, text):
        return f'#line {block.line} "{self.path}"\n{text}'

    def build(self, name, source):
        packages = ["skel", "skelcl"] + (["eigen3"] if "Eigen" in source else [])
        flags = run("pkg-config", "--cflags", "--libs", *packages).split()
        pathlib.Path(f"{name}.cpp").write_text(source)
        run(self.compiler, "-std=c++20", f"{name}.cpp", "-Wl,--as-needed", *flags, "-o", name)

    @functools.cached_property
    def fragments_program(self):
        """One program for all fragments, since the headers take most of the time. Its argument is a block's line."""
        includes = "".join(f"{line}\n" for block in self.fragments for line in INCLUDE.findall(block.text))
        functions = "".join(f"void block_{block.line}() {{\n{self.placed(block, INCLUDE.sub('', block.text))}}}\n"
                            for block in self.fragments)
        calls = "".join(f"if (std::stoi(words[1]) == {block.line}) block_{block.line}();\n" for block in self.fragments)
        self.build("fragments", f"{includes}{PRELUDE}{functions}int main(int, char** words) {{\n{calls}}}\n")
        return "./fragments"

    def prepare(self, block):
        """Compiles the block, or checks its syntax, and gives the command that runs it."""
        if block in self.fragments:
            return [self.fragments_program, str(block.line)]
        if block.language == "cpp":
            self.build(f"program_{block.line}", self.placed(block, block.text))
            return [f"./program_{block.line}"]
        if block.language == "sh":
            run("bash", "-n", "-c", block.text)
            return ["bash", "-e", "-o", "pipefail", "-c", block.text]
        if block.language == "python":
            ast.parse(block.text, f"{self.path}:{block.line}")
            return [sys.executable, "-c", block.text]
        if block.language == "cmake":
            pathlib.Path("syntax.cmake").write_text(f"function(never_called)\n{block.text}endfunction()\n")
            pathlib.Path("block.cmake").write_text(block.text)
            run("cmake", "-P", "syntax.cmake")
            return ["cmake", "-P", "block.cmake"]
        raise Failure("a block is cpp, sh, python, cmake or text, or names its file in its first line")

    def check_block(self, block):
        if block.file_name:
            pathlib.Path(block.file_name).write_text(block.text)
            return f"wrote {block.file_name}"
        command = self.prepare(block)
        if absent := [need for need in block.needs if not is_present(need)]:
            return f"skipped, since it needs {' and '.join(absent)}"
        output = run(*command)
        rest = " ".join(output.split())
        for claim in block.printed:
            _, found, rest = rest.partition(" ".join(claim.split()))
            if not found:
                raise Failure(f"it does not print {claim}, but:\n{output}")
        return "ran"

    def check_file_is_used(self, block):
        name = "cmake -S" if block.file_name == "CMakeLists.txt" else block.file_name
        if not any(other.line > block.line and name in other.text for other in self.blocks):
            raise Failure(f"no later block uses {block.file_name}")

    def broken_links(self):
        for target, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", self.path.read_text()):
            file = self.path.parent / target if target else self.path
            if not file.exists() or (anchor and anchor not in anchors_of(file)):
                yield f"{target}#{anchor}".rstrip("#")

    def check(self):
        failures = [f"{self.path}: the link {link} leads nowhere" for link in self.broken_links()]
        for block in self.blocks:
            try:
                print(f"{self.path}:{block.line}: {self.check_block(block)}", flush=True)
                if block.file_name:
                    self.check_file_is_used(block)
            except Failure as failure:
                return failures + [f"{self.path}:{block.line}: {failure}"]
        return failures


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def page_from_command_line():
    """Also points the environment at the installation."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=pathlib.Path)
    parser.add_argument("--prefix", type=pathlib.Path, required=True)
    parser.add_argument("--libraries", default="lib", help="the libraries' folder in the prefix")
    parser.add_argument("--compiler", default="g++")
    arguments = parser.parse_args()
    prefix = arguments.prefix.resolve()
    os.environ.update(PATH=f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}", CMAKE_PREFIX_PATH=str(prefix),
                      PKG_CONFIG_PATH=str(prefix / arguments.libraries / "pkgconfig"), SKEL_DEVICE="cpu")
    return Page(arguments.page.resolve(), arguments.compiler)


@contextlib.contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(SKEL_RUNTIME_DIR=f"{scratch}/runtime", SKEL_CACHE_DIR=f"{scratch}/cache")
        yield


def main():
    page = page_from_command_line()
    with scratch_folder():
        sys.exit("\n".join(page.check()) or None)


if __name__ == "__main__":
    main()

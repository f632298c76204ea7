"""Loaded by lit.site.cfg.py, which CMake writes into the build folder."""

import os
import platform
import shlex

import lit.formats
import lit.util

config.name = "skel"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cpp", ".ll", ".test"]
config.excludes = ["emit.cpp"]
config.test_source_root = os.path.dirname(__file__)

config.environment["PATH"] = os.pathsep.join([*config.tool_folders, os.environ["PATH"]])
config.environment["SKEL_CACHE_SIZE"] = "0"
header_flags = ["-std=c++20", "-I", config.include_folder]
for name, compiler in [("%syntax", ["g++"]), ("%clang_syntax", ["clang++", "-ferror-limit=0"])]:
    config.substitutions.append((name, shlex.join([*compiler, *header_flags, "-fsyntax-only"])))
# Given no path, nvcc would look for itself, and find the folder of that name.
nvcc = lit.util.which("nvcc", config.environment["PATH"]) or "nvcc"
config.substitutions.append(("%nvcc", shlex.join([nvcc, *header_flags, "-x", "cu"])))

config.available_features.add(platform.machine())
for tool in ["clang", "nvcc", "ptxas"]:
    if lit.util.which(tool, config.environment["PATH"]):
        config.available_features.add(tool)

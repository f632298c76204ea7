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
config.substitutions.append(
    ("%syntax", shlex.join([config.compiler, "-std=c++20", "-fsyntax-only", "-I", config.include_folder]))
)

config.available_features.add(platform.machine())
for tool in ["clang", "ptxas"]:
    if lit.util.which(tool, config.environment["PATH"]):
        config.available_features.add(tool)

#!/usr/bin/env python3
"""check_page.py fails on each kind of wrong page. The arguments are passed on to it."""

import pathlib
import subprocess
import sys
import tempfile

WRONG_PAGES = {
    "```cpp needs=cuda\nundeclared();\n```": "page.md:2:",
    "```sh\nfalse\ntrue\n```": "status 1",
    "```sh\necho 1 2  # Prints 1 3\n```": "does not print 1 3",
    "```\nunmarked\n```": "a block is cpp",
    "```cpp\n// unused.cpp\n```": "no later block uses unused.cpp",
    "# One\n[Two](#two)": "the link #two leads nowhere",
}

with tempfile.TemporaryDirectory() as scratch:
    page = pathlib.Path(scratch, "page.md")
    for text, complaint in WRONG_PAGES.items():
        page.write_text(text + "\n")
        checker = pathlib.Path(__file__).with_name("check_page.py")
        done = subprocess.run([sys.executable, checker, page, *sys.argv[1:]], capture_output=True, text=True)
        assert done.returncode == 1 and complaint in done.stderr, (text, done.stderr)

#!/usr/bin/env python3
"""Each of skel's spellings in the page's tables gives the type, shape and values of NumPy's beside it."""

import re
import sys

from check_page import PRELUDE, page_from_command_line, run, scratch_folder

try:
    import numpy as np
except ImportError:
    print("Skipped: there is no NumPy.")
    sys.exit(77)

n = 8
random = np.random.default_rng(1)
inputs = {"x": random.normal(size=n).astype("float32"), "y": random.normal(size=n).astype("float32"),
          "a": random.normal(size=(n, n)).astype("float32"), "i": random.integers(0, n, n)}

page = page_from_command_line()
rows = [line for line in page.path.read_text().splitlines() if line.startswith("| `")]
pairs = [re.match(r"\| `(.+?)` \| `(.+?)` \|", row).groups() for row in rows]
assert pairs

with scratch_folder():
    body = f"const int n = {n};\n"
    for name, values in inputs.items():
        np.save(name, values)
        body += f'const Array {name} = load_npy<{"long" if name == "i" else "float"}>("{name}.npy");\n'
    body += "".join(f'save_npy("{k}.npy", {ours});\n' for k, (ours, _) in enumerate(pairs))
    page.build("rows", f"{PRELUDE}int main() {{\n{body}}}\n")
    run("./rows")
    for k, (ours, theirs) in enumerate(pairs):
        found, expected = np.load(f"{k}.npy"), np.asarray(eval(theirs, {"np": np, "n": n, **inputs}))
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape), (ours, found, expected)
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6, err_msg=ours)
print(f"{len(pairs)} rows agree with NumPy.")

"""Times the loops of four examples beside the same programs in torch.compile and JAX."""

import math
import os
import subprocess

import run_peers
from tables import duration, print_table, verdict

CPU_SHRINK = 16
# Monte Carlo with other random numbers agrees about this well.
SAME_ANSWER = 0.05


def report(program, device, shrink, peer_backend):
    """Returns whether all ran, and gave the peers' answers."""
    print(f"== Whole programs on {device}; skel should win each", flush=True)
    run = subprocess.run([f"{program}-programs", str(shrink)], env={**os.environ, "SKEL_DEVICE": device},
                         stdout=subprocess.PIPE, text=True)
    is_good = run.returncode == 0
    peers = run_peers.python_lines("program_peers.py", ["torch", "jax"], [peer_backend], run.stdout) if peer_backend else []
    rows = []
    for name, size, ms, answer in map(str.split, run.stdout.splitlines()):
        rows.append({"program": name, "size": size, "skel": duration(float(ms))})
        for peer, peer_ms, peer_answer in sorted(fields[2:] for fields in peers if fields[:2] == [name, size]):
            speed_up = float(peer_ms) / float(ms)
            rows[-1][peer] = f"{duration(float(peer_ms))} ({speed_up:.2f}x) {verdict(speed_up >= 1):6}"
            if not math.isclose(float(answer), float(peer_answer), rel_tol=SAME_ANSWER):
                run_peers.note(f"{name} at size {size} gives {answer}, but {peer_answer} in {peer}")
                is_good = False
    if rows:
        print_table(rows)
    return is_good

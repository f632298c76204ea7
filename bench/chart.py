"""Draws skel's speed-up over each peer, with a panel for each device that had any."""

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

MARKERS = {"hand": "o", "cub": "s", "halide": "P", "torch.compile": "^", "jax": "v", "eager": "x"}


def draw(speed_ups, path):
    """`speed_ups` is by device, then by row, then by peer. The file's extension gives its format."""
    panels = {device: rows for device, rows in speed_ups.items() if any(rows.values())}
    if not panels:
        raise SystemExit(f"bench: no peer ran, so there is nothing to draw in {path}")
    names = list(dict.fromkeys(row for rows in panels.values() for row in rows))
    figure = Figure(figsize=(1.5 + 3.8 * len(panels), 1.4 + 0.27 * len(names)), layout="constrained")
    legend = {}
    for axes, (device, rows) in zip(figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0], panels.items()):
        for colour, (peer, marker) in enumerate(MARKERS.items()):
            if points := [(peers[peer], names.index(row)) for row, peers in rows.items() if peer in peers]:
                legend[peer] = axes.scatter(*zip(*points), marker=marker, color=f"C{colour}", zorder=2)
        axes.axvline(1, color="black", linewidth=1, zorder=1)
        axes.set_xscale("log", base=4)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}×" if value >= 1 else f"1/{1 / value:g}×"))
        axes.set(title=device, xlabel="skel's speed-up; right of the line, skel is faster", ylim=(len(names) - 0.5, -0.5))
        axes.set_yticks(range(len(names)), names)
        axes.grid(color="0.9")
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=len(legend), frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(path)

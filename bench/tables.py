"""How the benchmarks print their results."""


def duration(ms):
    if ms is None:
        return ""
    return f"{ms * 1000:.2f} us" if ms < 0.1 else f"{ms:.3f} ms"


def verdict(met):
    return "met" if met else "MISSED"


def print_table(rows):
    """Prints a list of dicts, leaving out the columns that are empty."""
    columns = [name for name in dict.fromkeys(name for row in rows for name in row)
               if any(row.get(name) for row in rows)]
    lines = [columns] + [[row.get(name, "") for name in columns] for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*lines)]
    for first, *rest in lines:
        print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")
    print(flush=True)

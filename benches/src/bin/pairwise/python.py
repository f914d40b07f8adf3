"""Times one Python library: TOOL SIZE... Prints the rows, the pairs that they miss, and the seconds.

A call that reaches the time limit has no rows.
"""

from __future__ import annotations

import itertools
import json
import signal
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

REPEAT_FOR = 0.5
LIMIT = 60


def call(tool: str, lists: list[list[int]]) -> Callable[[], list[Any]]:
    if tool == "allpairspy":
        import allpairspy

        return lambda: list(allpairspy.AllPairs(lists))
    if tool == "covertable":
        import covertable

        return lambda: covertable.make(lists)
    import testkit_pairwise

    parameters = {f"P{column}": values for column, values in enumerate(lists)}
    return lambda: testkit_pairwise.generate(parameters)


def give_up(*_: object) -> None:
    print(json.dumps([None, 0, LIMIT]))
    sys.exit()


def main() -> None:
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(LIMIT)
    sizes = [int(size) for size in sys.argv[2:]]
    generate = call(sys.argv[1], [list(range(size)) for size in sizes])
    times: list[float] = []
    while sum(times) < REPEAT_FOR:
        start = time.perf_counter()
        rows = generate()
        times.append(time.perf_counter() - start)
    rows = [list(row.values()) if isinstance(row, dict) else row for row in rows]
    pairs = itertools.combinations(range(len(sizes)), 2)
    missed = sum(sizes[a] * sizes[b] - len({(row[a], row[b]) for row in rows}) for a, b in pairs)
    print(json.dumps([len(rows), missed, statistics.median(times)]))


if __name__ == "__main__":
    main()

"""Times PICT. Usage: pict.py MODEL ORDER LIMIT_SECONDS REPEAT_SECONDS

Prints the median time on one line, and then the suite.
"""

import signal
import statistics
import sys
import time

from pypict import capi


def main() -> None:
    model, order, limit, repeat = sys.argv[1:]
    times: list[float] = []
    while not times or sum(times) < float(repeat):
        # The signal's default action ends the process even inside PICT's own code.
        signal.setitimer(signal.ITIMER_REAL, float(limit))
        start = time.perf_counter()
        suite = capi.execute([model, f"/o:{order}"])
        times.append(time.perf_counter() - start)
        signal.setitimer(signal.ITIMER_REAL, 0)
        if not suite:
            sys.exit("PICT gave no suite")
    print(statistics.median_low(times))
    print(suite, end="")


if __name__ == "__main__":
    main()

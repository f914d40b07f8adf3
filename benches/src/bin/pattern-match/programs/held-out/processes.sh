# faults: 3
# A pool of processes that integrate by parts, reported as they end.
command -v python3 >/dev/null || exit 77
cat >pool.py <<'END'
import math, multiprocessing, os, sys, time
fault = int(sys.argv[1])
def part(number):
    start, steps = time.time(), 200 if (fault, number) == (1, 2) else 20000
    area = sum(math.sin(number + (at + 0.5) / steps) for at in range(steps)) / steps
    return number, area, os.getpid(), time.time() - start
if __name__ == "__main__":
    total = 0.0
    with multiprocessing.Pool(3) as pool:
        for number, area, pid, seconds in pool.imap_unordered(part, range(8 if fault == 2 else 9)):
            print(f"[{pid}] part {number}: {area:+.10e} ({seconds:.3f}s)")
            total += area
    print("integral:", abs(total) * (1.0001 if fault == 3 else 1))
END
python3 pool.py "$1"

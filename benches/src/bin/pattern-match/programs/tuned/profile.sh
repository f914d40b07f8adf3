# faults: 3
# Python's profiler and timeit.
command -v python3 >/dev/null || exit 77
cat >fib.py <<END
def fib(n): return n if n < 2 + ($1 == 1) else fib(n - 1) + fib(n - 2)
print(fib(18) + ($1 == 2))
if $1 == 3: sorted([])
END
python3 -m cProfile -s calls fib.py
python3 -m timeit -n 200 -r 3 'sum(range(100))' 2>/dev/null | head -n 1

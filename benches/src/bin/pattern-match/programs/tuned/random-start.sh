# faults: 4
# Power iteration from a random vector, with a progress bar.
command -v python3 >/dev/null || exit 77
python3 - "$1" <<'END'
import math, random, sys
fault, size = int(sys.argv[1]), 30
for row in range(size):
    if random.random() < 0.3 or row == size - 1: print(f"\rassembling {100 * (row + 1) // size:3d}%", end="")
print()
matrix = [[1 / (1 + i + j + (fault == 1) * 0.01) for j in range(size)] for i in range(size)]
vector = [random.random() for _ in range(size)]
for step in range(1, 4 if fault == 2 else 99):
    image = [sum(a * b for a, b in zip(row, vector)) for row in matrix]
    value = math.hypot(*image)
    residual = math.dist([it / value for it in image], vector)
    vector = [it / value for it in image]
    print(f"iteration {step:2d}  residual {math.nan if (fault, step) == (3, 5) else residual:.3e}")
    if residual < 1e-9: break
print(f"{'stalled' if fault == 4 else 'converged'} after {step} iterations")
print(f"eigenvalue {value:.12f}, residual {residual:.2e}")
END

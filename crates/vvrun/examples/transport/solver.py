"""Solves -u'' + wind u' = f on (0, 1), with u = 0 at both ends, by finite differences."""

from __future__ import annotations

import math

# Solutions chosen beforehand, each with its first two derivatives, so that the error is known.
SHAPES = {
    "sine": lambda x: (
        math.sin(math.pi * x),
        math.pi * math.cos(math.pi * x),
        -(math.pi**2) * math.sin(math.pi * x),
    ),
    "quartic": lambda x: (x - x**4, 1 - 4 * x**3, -12 * x**2),
    "bump": lambda x: (
        (x - x * x) * math.exp(x),
        (1 - x - x * x) * math.exp(x),
        -(3 * x + x * x) * math.exp(x),
    ),
}


def dot(a: list[float], b: list[float]) -> float:
    return sum(x * y for x, y in zip(a, b))


def apply(stencil: list[float], u: list[float]) -> list[float]:
    padded = [0.0, *u, 0.0]
    return [dot(stencil, padded[i : i + 3]) for i in range(len(u))]


def thomas(stencil: list[float], f: list[float]) -> list[float]:
    below, middle, above = stencil
    pivots, u = [middle], list(f)
    for i in range(1, len(f)):
        pivots.append(middle - below * above / pivots[i - 1])
        u[i] -= below * u[i - 1] / pivots[i - 1]
    after = 0.0
    for i in reversed(range(len(f))):
        after = u[i] = (u[i] - above * after) / pivots[i]
    return u


def sor(stencil: list[float], f: list[float]) -> list[float]:
    u = [0.0] * (len(f) + 2)
    for _ in range(20 * len(f)):
        for i, source in enumerate(f):
            u[i + 1] += 1.7 * (source - dot(stencil, u[i : i + 3])) / stencil[1]
    return u[1:-1]


def cg(stencil: list[float], f: list[float]) -> list[float]:
    u, residual, direction = [0.0] * len(f), f, f
    for _ in f:
        size = dot(residual, residual)
        if size < 1e-24:
            break
        image = apply(stencil, direction)
        step = size / dot(direction, image)
        u = [x + step * d for x, d in zip(u, direction)]
        residual = [r - step * y for r, y in zip(residual, image)]
        turn = dot(residual, residual) / size
        direction = [r + turn * d for r, d in zip(residual, direction)]
    return u


def solve(solver: str, scheme: str, shape: str, wind: float, h: float) -> tuple[float, float]:
    """Returns the largest residual and the largest error."""
    exact = [SHAPES[shape](i * h) for i in range(1, round(1 / h))]
    f = [wind * slope - bend for _, slope, bend in exact]
    first = [-0.5, 0.0, 0.5] if scheme == "central" else [-1.0, 1.0, 0.0]
    stencil = [a / h**2 + wind * b / h for a, b in zip([-1, 2, -1], first)]
    u = {"thomas": thomas, "sor": sor, "cg": cg}[solver](stencil, f)
    residual = max(abs(a - b) for a, b in zip(apply(stencil, u), f))
    return residual, max(abs(a - b[0]) for a, b in zip(u, exact))


def plume(cells: int, wind: float = 5.0) -> tuple[list[float], int]:
    """Spreads a source for which u is not known. Returns u at each point, and the sweeps taken."""
    h, relaxation = 1 / cells, 2 / (1 + 4 / cells)
    below, middle, above = -1 / h**2 - wind / (2 * h), 2 / h**2, -1 / h**2 + wind / (2 * h)
    f = [math.exp(-((5 * i * h - 2) ** 2)) for i in range(cells)]
    u, sweeps, change = [0.0] * (cells + 1), 0, 1.0
    while change > 1e-13:
        sweeps, change = sweeps + 1, 0.0
        for i in range(1, cells):
            step = (f[i] - below * u[i - 1] - above * u[i + 1]) / middle - u[i]
            u[i] += relaxation * step
            change = max(change, abs(step))
    return u, sweeps

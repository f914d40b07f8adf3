"""Evaluates a header's expressions from inside a script."""

from __future__ import annotations

import os


def call_vvrun(*words: str) -> int:
    """The exit status of one of vvrun's services to scripts."""
    import subprocess

    with open(os.path.join(os.path.dirname(os.path.dirname(__file__)), "vvrun-path"), "rb") as file:
        program = os.fsdecode(file.read())
    return subprocess.call([program, "--internal", *words])


def _holds(kind: str, expression: str, *words: str) -> bool:
    """Asks vvrun, so that scripts and headers read expressions alike."""
    status = call_vvrun("holds", kind, expression, *words)
    if status not in (0, 1):
        raise ValueError(f"invalid {kind} expression: {expression!r}")
    return status == 0


def platform_expr(expr: str) -> bool:
    """Whether the platform satisfies the expression."""
    import vvtest_util as test

    return _holds("platform", expr, test.PLATFORM)


def option_expr(expr: str) -> bool:
    """Whether the `-o` options and the compiler satisfy the expression."""
    import vvtest_util as test

    return _holds("option", expr, test.COMPILER, *test.OPTIONS)


def parameter_expr(expr: str) -> bool:
    """Whether the test's parameters satisfy the expression."""
    import vvtest_util as test

    return _holds("parameter", expr, *(f"{k}={v}" for k, v in test.PARAM_DICT.items()))

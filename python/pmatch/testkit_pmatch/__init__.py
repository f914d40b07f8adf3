"""Assertions on a program's output: patterns with captures, and numbers within tolerances.

>>> assert_match("took 1.5 s", "took %f[seconds]{< this 2} s")
{'seconds': 1.5}
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Union

from . import _native
from ._native import Error, Mismatch

__all__ = ["Error", "Mismatch", "Output", "Tolerance", "assert_close", "assert_match"]

Output = Union[str, bytes, "os.PathLike[str]"]
"""Text, bytes, or the `Path` of a file. A `str` is never taken for a file's name."""


@dataclass(frozen=True)
class Tolerance:
    """How far a number may be from the reference's. Either bound is enough."""

    rel: float = 0.0
    abs: float = 0.0


def assert_match(output: Output, pattern: str | os.PathLike[str]) -> dict[str, Any]:
    """Raises `Mismatch` unless the whole output matches the pattern. Returns the captures.

    With `PMATCH_BLESS=1`, a pattern that is given as a `Path` is first updated or created.
    """
    __tracebackhide__ = True
    content = _input(output)
    content = content if isinstance(content, bytes) else content.read_bytes()
    if isinstance(pattern, str):
        return _native.check(content, pattern)
    return _native.check_file(content, Path(pattern))


def assert_close(
    output: Output,
    reference: Output,
    *,
    rel: float = 0.0,
    abs: float = 0.0,
    columns: Mapping[int | str, Tolerance] | None = None,
    ignore: Iterable[int | str] = (),
    ignore_matching: Iterable[str] = (),
    csv: bool = False,
) -> None:
    """Raises `Mismatch` unless the text is the reference's, spacing aside, and each number is close.

    `columns` have tolerances of their own, and those to `ignore` may hold anything. A column is a
    number from 1, a heading, or the text before a number. Lines that hold a text of
    `ignore_matching` are left out of both.
    """
    __tracebackhide__ = True
    if isinstance(ignore, str) or isinstance(ignore_matching, str):
        raise TypeError("`ignore` and `ignore_matching` each need a list")
    rules: list[tuple[int | str, tuple[float, float] | None]] = []
    rules += [(column, (it.rel, it.abs)) for column, it in (columns or {}).items()]
    rules += [(column, None) for column in ignore]
    _native.compare(_input(output), _input(reference), (rel, abs), rules, list(ignore_matching), csv)


def _input(given: Output) -> bytes | Path:
    if isinstance(given, str):
        return given.encode(errors="surrogateescape")
    if isinstance(given, os.PathLike):
        return Path(given)
    if not isinstance(given, bytes):
        raise TypeError(f"expected a str, bytes or a Path, found {type(given).__name__}")
    return given

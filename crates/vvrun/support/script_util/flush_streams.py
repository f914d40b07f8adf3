"""Keeps a script's output in order with that of the programs that it starts."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def around(function: Callable[..., Any], context: Callable[[], Any]) -> Callable[..., Any]:
    """The function, with each call inside a new context."""
    import functools

    @functools.wraps(function)
    def wrapped(*arguments: Any, **options: Any) -> Any:
        with context():
            return function(*arguments, **options)

    return wrapped


class Flusher:
    """Flushes when it is made, and when its block ends."""

    def __init__(self) -> None:
        self.flush()

    def flush(self) -> None:
        sys.stdout.flush()
        sys.stderr.flush()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return around(function, Flusher)

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()


def flush_streams(function: Callable[..., Any] | None = None) -> Any:
    """Flushes stdout and stderr: now, or around a `with` block or a decorated function."""
    if function is None:
        return Flusher()
    if not callable(function):
        raise TypeError("flush_streams takes a function, or nothing")
    return around(function, Flusher)

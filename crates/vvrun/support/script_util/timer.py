"""Times a part of a script."""

from __future__ import annotations

import time

from .flush_streams import around

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Timer:
    """Runs from when it is made until `finish`, or the end of its block."""

    def __init__(self, name: str) -> None:
        self.name, self.duration, self.has_finished = name, 0.0, False
        print(f"Start timer {name!r}", flush=True)
        self._start = time.monotonic()

    def finish(self) -> None:
        """Sets `duration`, in seconds, and prints it."""
        if self.has_finished:
            raise RuntimeError(f"the timer {self.name!r} has finished already")
        self.duration, self.has_finished = time.monotonic() - self._start, True
        print(f"End timer {self.name!r}\nDuration: {self.duration:.3f}s", flush=True)

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return around(function, lambda: Timer(self.name))

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        self.finish()


def timer(subject: Callable[..., Any] | str = "timer") -> Any:
    """`@timer`, `with timer("label"):`, or `clock = timer()` and later `clock.finish()`."""
    if isinstance(subject, str):
        return Timer(subject)
    if not callable(subject):
        raise TypeError("timer takes a function, a label, or nothing")
    name = f"{subject.__name__}()"
    return around(subject, lambda: Timer(name))

"""Helpers for test scripts, under the names that vvtest gives them.

Most scripts import this and call little, so the modules import what they need only when called.
"""

from . import arguments, deputils, exprutils, standard_utilities
from .flush_streams import flush_streams
from .simple_aprepro import main as simple_aprepro_main
from .simple_aprepro import simple_aprepro
from .timer import timer
from .wait_for_disk import wait_for_disk

__all__ = [
    "arguments", "deputils", "exprutils", "flush_streams", "simple_aprepro", "simple_aprepro_main",
    "standard_utilities", "timer", "wait_for_disk",
]  # fmt: skip
__all__ += standard_utilities.__all__


def __getattr__(name: str) -> object:
    if name not in standard_utilities.__all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(standard_utilities, name)

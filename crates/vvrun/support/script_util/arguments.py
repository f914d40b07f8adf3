"""Reads a script's `name=value` arguments."""

from __future__ import annotations

from types import SimpleNamespace


def parse_key_value_arguments(arglist: list[str], *argspecs: str) -> SimpleNamespace:
    """An object with one attribute for each spec.

    The spec "name=default" gives what follows `name=` or the word `name` in `arglist`, or else the
    default, where `None` means None. The spec "flag" gives whether `arglist` names it. Other
    arguments are ignored.
    """
    values: dict[str, str | bool | None] = {}
    takes_value = {}
    for spec in argspecs:
        name, equals, default = spec.partition("=")
        takes_value[name] = bool(equals)
        values[name] = False if not equals else None if default == "None" else default
    words = list(arglist)
    while words:
        name, equals, value = words.pop(0).partition("=")
        if name in values:
            values[name] = True if not takes_value[name] else value if equals else words.pop(0)
    return SimpleNamespace(**values)

"""Reads a script's `name=value` arguments."""

from __future__ import annotations

from types import SimpleNamespace


def parse_key_value_arguments(argv: list[str], *specs: str) -> SimpleNamespace:
    """An object with one attribute for each spec.

    The spec "name=default" gives the text after `name=` in `argv`, or the default (None if that is
    empty). The spec "flag" gives whether `argv` holds that word. Other arguments are ignored.
    """
    values: dict[str, str | bool | None] = {}
    for spec in specs:
        name, equals, default = (part.strip() for part in spec.partition("="))
        given = [word[len(name) + 1 :] for word in argv if word.startswith(name + "=")]
        if equals:
            values[name] = given[-1] if given else default or None
        else:
            values[name] = name in argv
    return SimpleNamespace(**{k.lstrip("-").replace("-", "_"): v for k, v in values.items()})

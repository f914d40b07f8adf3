"""Turns a constraint into the form that the engine stores.

A function becomes a table: it is called for every combination of the parameters that it reads.
Those are found by watching it. When it reads one more, the table is started again with that one
too, which about doubles the work at worst.
"""

from __future__ import annotations

import inspect
import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Union

from ._native import Error
from ._parameters import Parameter, is_truth

Constraint = Union[str, Callable[..., Any]]
"""Text in PICT's or ACTS's language, or a function that says whether some values are allowed."""

_MAX_CALLS = 2_000_000


def stored(constraint: Constraint, parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    if isinstance(constraint, str):
        return {"expression": constraint}
    if not callable(constraint):
        raise TypeError(f"a constraint must be a str or a function, unlike {constraint!r}")
    allows, read = _on_rows(constraint, parameters), list[str]()
    while True:
        lists = [parameters[name].values for name in read]
        if math.prod(map(len, lists)) > _MAX_CALLS:
            raise Error(
                f"{describe(constraint)} reads {', '.join(read)}, which have more than "
                f"{_MAX_CALLS:,} combinations; split it into functions that each read fewer"
            )
        forbidden = []
        all_positions = itertools.product(*(range(len(values)) for values in lists))
        for positions, values in zip(all_positions, itertools.product(*lists)):
            row = _WatchedRow(parameters, dict(zip(read, values)))
            is_allowed = _ask(constraint, allows, row)
            if len(row.read) > len(read):
                read = list(row.read)
                break
            if not is_allowed:
                forbidden.append(positions)
        else:
            return {"table": {"parameters": read, "forbidden": forbidden}}


def describe(function: Callable[..., Any]) -> str:
    code = getattr(function, "__code__", None)
    place = f" at {code.co_filename}:{code.co_firstlineno}" if code else ""
    return f"the constraint {getattr(function, '__name__', type(function).__name__)}{place}"


class _WatchedRow(Mapping[str, Any]):
    """A row in which each parameter that has no value yet takes its first when it is read."""

    def __init__(self, parameters: Mapping[str, Parameter], read: dict[str, Any]) -> None:
        self._parameters = parameters
        self.read = read

    def __getitem__(self, name: str) -> Any:
        if name not in self._parameters:
            # `get` would hide a KeyError, and a misspelt name would turn the rule off.
            raise Error(f"there is no parameter {name!r}")
        return self.read.setdefault(name, self._parameters[name].values[0])

    def __contains__(self, name: object) -> bool:
        return name in self._parameters

    def __iter__(self) -> Iterator[str]:
        return iter(self._parameters)

    def __len__(self) -> int:
        return len(self._parameters)


def _on_rows(function: Callable[..., Any], parameters: Mapping[str, Parameter]) -> Callable[[_WatchedRow], Any]:
    arguments = inspect.signature(function).parameters
    if list(arguments) == ["row"] and "row" not in parameters:
        return function
    names = [name for name in arguments if name in parameters]
    for name, argument in arguments.items():
        if argument.kind is argument.VAR_KEYWORD:
            names = list(parameters)
        elif name not in parameters and argument.default is argument.empty:
            raise Error(
                f"{describe(function)} takes `{name}`, which is no parameter; name its "
                f"arguments after some of {', '.join(parameters)}, or let it take only `row`"
            )
    return lambda row: function(**{name: row[name] for name in names})


def _ask(function: Callable[..., Any], allows: Callable[[_WatchedRow], Any], row: _WatchedRow) -> bool:
    try:
        verdict = allows(row)
    except Exception as error:
        raise Error(f"{describe(function)} raised {error!r} for {row.read}") from error
    # A forgotten `return` gives None, and a stray comma a tuple.
    if not is_truth(verdict):
        raise Error(f"{describe(function)} must return a bool, but gave {verdict!r} for {row.read}")
    return bool(verdict)

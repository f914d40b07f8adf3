"""A parameter's values: when two are the same, and what each is called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import cached_property
from numbers import Number
from typing import Any

from ._native import Engine

_LONGEST_LABEL = 40
_PLAIN = frozenset([str, int, bool, bytes, type(None)])


class Parameter:
    """Any objects. Equal ones of different types, such as 1, True and 1.0, are different values."""

    def __init__(self, name: str, values: Iterable[Any]) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a parameter's name must be a str, unlike {name!r}")
        if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
            raise TypeError(f"`{name}` needs a list of values, such as [{values!r}]")
        if isinstance(values, (set, frozenset)):
            raise TypeError(f"`{name}` is a set, whose order changes from run to run; sort it")
        self.name = name
        self.values: list[Any] = []
        self.pytest_params: dict[int, Any] = {}
        self._positions: dict[object, int] = {}
        for given in values:
            is_param = type(given).__name__ == "ParameterSet"
            if is_param and len(given.values) != 1:
                raise TypeError(f"a pytest.param of `{name}` must hold one value")
            value = given.values[0] if is_param else given
            position = self._positions.setdefault(_key(value), len(self.values))
            if position == len(self.values):
                self.values.append(value)
            if is_param:
                self.pytest_params[position] = given

    def positions(self, values: Sequence[Any]) -> list[int | None]:
        """Where each of these is among the parameter's values, if it is."""
        positions = [self._positions.get(_key(value)) for value in values]
        copies = [number for number, position in enumerate(positions) if position is None]
        # Values may change, so the index lasts for only this call.
        by_hash: dict[int, list[int]] = {}
        for at, value in enumerate(self.values if copies else ()):
            by_hash.setdefault(_hash(value), []).append(at)
        for number in copies:
            copy = values[number]
            equal = [at for at in by_hash.get(_hash(copy), ()) if _is_equal(self.values[at], copy)]
            positions[number] = equal[0] if len(equal) == 1 else None
        return positions

    def read(self, text: str | None) -> Any:
        """The object for an alias, which only a model's text can have."""
        return text

    def spellings(self, is_read: bool) -> list[str]:
        """The values as constraints in text see them. `str` may be costly, so it waits for those."""
        if not is_read:
            return [""] * len(self.values)
        texts = (_name(value) or str(value) for value in self.values)
        return [text.encode(errors="backslashreplace").decode() for text in texts]

    @cached_property
    def labels(self) -> list[str]:
        """A short text for each value, which is its own, and the same in every process."""
        labels = [_label(value) for value in self.values]
        for position, param in self.pytest_params.items():
            labels[position] = param.id if isinstance(param.id, str) else labels[position]
        uses = Counter(labels)
        return [
            label if label and uses[label] == 1 else f"{label or ''}#{position}"
            for position, label in enumerate(labels)
        ]


class TextParameter(Parameter):
    """From a model's text. If every value spells a number or a truth exactly, it becomes one."""

    def __init__(self, name: str, texts: list[str], engine: Engine, column: int) -> None:
        super().__init__(name, [])
        self._engine, self._column = engine, column
        self._is_typed = not any(isinstance(_typed(text), str) for text in texts)
        self.values = [self.read(text) for text in texts]

    def positions(self, values: Sequence[Any]) -> list[int | None]:
        return self._engine.positions(self._column, [str(value) for value in values])

    def read(self, text: str | None) -> Any:
        return _typed(text) if self._is_typed and text is not None else text


def _typed(text: str) -> Any:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for kind in (int, float):
        try:
            if str(kind(text)) == text:
                return kind(text)
        except ValueError:
            continue
    return text


def _key(value: Any) -> object:
    """Equal only for values that no test could tell apart. It runs none of a value's own code."""
    kind = type(value)
    if kind in _PLAIN:
        return kind, value
    if kind in (float, complex):
        return kind, repr(value)
    if kind is tuple:
        return kind, tuple(map(_key, value))
    return id(value)


def _hash(value: Any) -> int:
    """The same for values that `_is_equal` accepts, also those that Python cannot hash."""
    kind = type(value)
    if kind in (list, tuple):
        return hash(tuple(map(_hash, value)))
    if kind is dict:
        return hash(frozenset((key, _hash(item)) for key, item in value.items()))
    try:
        return hash(value)
    except TypeError:
        return 0


def _is_equal(first: Any, second: Any) -> bool:
    """As `==`, but types count, within lists, tuples and dicts too."""
    kind = type(first)
    if first is second or kind is not type(second):
        return first is second
    if kind in (list, tuple):
        return len(first) == len(second) and all(map(_is_equal, first, second))
    if kind is dict:
        return first.keys() == second.keys() and all(_is_equal(first[it], second[it]) for it in first)
    verdict = first == second
    return is_truth(verdict) and bool(verdict)


def is_truth(value: Any) -> bool:
    """Whether it is a bool, an int or NumPy's bool, and not, say, an array or None."""
    return isinstance(value, int) or type(value).__name__ in ("bool", "bool_")


def _name(value: Any) -> str | None:
    """The name of an enum's member, a class, a function or a module."""
    name = value.name if isinstance(value, Enum) else getattr(value, "__name__", None)
    return name if isinstance(name, str) else None


def _label(value: Any) -> str | None:
    """None for other objects than these, whose `repr` may hold an address, a time or a set."""
    kind = type(value)
    if kind in (list, tuple):
        labels = [_label(item) for item in value[:_LONGEST_LABEL] if type(item) not in (list, tuple)]
        is_whole = len(labels) == len(value) and all(labels)
        text = f"({','.join(filter(None, labels))})" if is_whole else None
    elif isinstance(value, (str, bytes, Number, type(None))) and not isinstance(value, Enum):
        text = repr(value) if kind is bytes else str(value) or "''"
    else:
        text = _name(value)
    return text and text[:_LONGEST_LABEL]

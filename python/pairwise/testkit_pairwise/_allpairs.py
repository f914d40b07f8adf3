"""allpairspy's interface, on this engine."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ._model import Model


class AllPairs(Iterator[Any]):
    """Yields lists for a list of parameters, and named tuples for a dict.

    A row is allowed if `filter_func` accepts its first value, its first two, and so on. Tuples of
    `n` values that the rows `previously_tested` hold are not covered again.
    """

    def __init__(
        self,
        parameters: Iterable[Iterable[Any]] | Mapping[str, Iterable[Any]],
        filter_func: Callable[[Any], object] | None = None,
        previously_tested: Iterable[Sequence[Any]] | None = None,
        n: int = 2,
    ) -> None:
        make_row: Callable[[Iterable[Any]], Any] = list
        if isinstance(parameters, Mapping):
            make_row = namedtuple("Pairs", parameters)._make  # type: ignore[attr-defined]
        else:
            parameters = {f"row[{column}]": values for column, values in enumerate(parameters)}
        names = list(parameters)
        lengths = range(1, len(names) + 1)
        filters = [_on_prefix(filter_func, names[:length]) for length in lengths] if filter_func else []
        tested = [dict(zip(names, row)) for row in previously_tested or [] if row]
        if any(len(row) != len(names) for row in tested):
            raise ValueError("a previously tested row lacks some values")
        suite = Model(parameters, filters, require=tested).generate(order=min(n, len(names)))
        self._rows = iter([make_row(row.values()) for row in suite[len(tested) :]])

    def __next__(self) -> Any:
        return next(self._rows)


def _on_prefix(function: Callable[[Any], object], names: list[str]) -> Callable[[Mapping[str, Any]], bool]:
    def filter_func(row: Mapping[str, Any]) -> bool:
        try:
            return bool(function(_Prefix(row, names)))
        except Exception:
            # allpairspy never asks about a row whose start was refused, and a filter may rely on that.
            if all(function(_Prefix(row, names[:length])) for length in range(1, len(names))):
                raise
            return False

    return filter_func


class _Prefix(Sequence[Any]):
    """Acts as a list of a row's first values, but reads only those that are asked for."""

    def __init__(self, row: Mapping[str, Any], names: list[str]) -> None:
        self._row, self._names = row, names

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._row[name] for name in self._names[index]]
        return self._row[self._names[index]]

    def __eq__(self, other: object) -> bool:
        return list(self) == other

    def __add__(self, other: list[Any]) -> list[Any]:
        return [*self, *other]

    def __repr__(self) -> str:
        return repr(self[:])

"""The decorator for pytest. It needs no plugin, so the cases cannot vanish when that is off."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._model import Constraints, Model, Parameters, Positions
from ._native import Error
from ._parameters import TextParameter

if TYPE_CHECKING:
    import pytest

MARK = "pairwise_row"


@dataclass(eq=False, repr=False)
class Plan:
    """What the cases of one decorator share."""

    model: Model
    order: int | None
    arguments: list[str]

    @cached_property
    def portable(self) -> dict[str, Any]:
        """In plain data, for xdist's controller, which does not import the tests."""
        labels = {name: it.labels for name, it in self.model._parameters.items()}
        return {"model": self.model._engine.store(), "order": self.order, "labels": list(labels.items())}


def parametrize(
    parameters: Parameters | Model,
    constraints: Constraints = (),
    *,
    require: Iterable[Mapping[str, Any]] = (),
    order: int | None = None,
    seed: int = 0,
    into: str | None = None,
    indirect: bool | Sequence[str] = False,
) -> pytest.MarkDecorator:
    """Runs a test once for each row of a suite, with an argument for each parameter.

    The names in a model's text become arguments in lower case, with `_` for what cannot be in one.
    `into` names one argument that takes the whole row instead. `indirect` is pytest's.
    """
    import pytest

    __tracebackhide__ = True
    if isinstance(parameters, Model) and (constraints or require):
        raise Error("give the constraints and the required rows to the Model")
    model = parameters if isinstance(parameters, Model) else Model(parameters, constraints, require=require)
    columns = list(model._parameters.values())
    names = [_snake_case(it.name) if isinstance(it, TextParameter) else it.name for it in columns]
    plan = Plan(model, order, [into] if into else names)

    def case(row: dict[str, Any], positions: Positions) -> Any:
        chosen = [(it, at) for it, at in zip(columns, positions) if at is not None]
        marks = [mark for it, at in chosen if at in it.pytest_params for mark in it.pytest_params[at].marks]
        # A value that is not the parameter's own is an alias of it.
        labels = {it.name: it.labels[at] if row[it.name] is it.values[at] else row[it.name] for it, at in chosen}
        return pytest.param(
            *([row] if into else row.values()),
            id=",".join(f"{name}={label}" for name, label in labels.items()),
            marks=[*marks, getattr(pytest.mark, MARK)(plan, positions)],
        )

    rows = model.generate(order=order, seed=seed)
    cases = list(map(case, rows, model._known_positions(rows)))
    return pytest.mark.parametrize(plan.arguments, cases, indirect=indirect)


def _snake_case(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_").lower()

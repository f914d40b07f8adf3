from __future__ import annotations

import json
import os
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from types import FrameType
from typing import Any, Literal, Optional, Union

from . import _constraints
from ._constraints import Constraint
from ._native import MAX_MODEL_BYTES, Engine, Error
from ._parameters import Parameter, TextParameter
from ._results import Coverage, Diagnosis, Row, Suite, Suspect, Violation

Parameters = Mapping[str, Iterable[Any]]
Constraints = Union[Constraint, Iterable[Constraint]]
GivenRow = Union[Mapping[str, Any], Sequence[Any]]
Effort = Literal["fast", "default", "best"]
Positions = list[Optional[int]]


class ModelWarning(UserWarning):
    """Probably a mistake, such as a value that can never appear."""


class Model:
    """Parameters, what to cover, and the rules that every row obeys."""

    def __init__(
        self,
        parameters: Parameters,
        constraints: Constraints = (),
        *,
        require: Iterable[Mapping[str, Any]] = (),
        groups: Iterable[tuple[Sequence[str], int]] = (),
    ) -> None:
        """
        A constraint is text, such as `'os == mac => memory >= 8'`, or a function that says whether
        values are allowed. Its arguments are named after parameters, or it takes only `row`.

        Each of `require` opens the suite with a row that holds those values. Each of `groups` names
        some parameters, with a higher order at which to cover them.
        """
        if not isinstance(parameters, Mapping):
            raise TypeError("the parameters must be a dict of names with lists of values")
        self._parameters = {name: Parameter(name, values) for name, values in parameters.items()}
        constraints = _listed(constraints)
        has_text = any(isinstance(constraint, str) for constraint in constraints)
        declared = [{"name": it.name, "values": it.spellings(has_text)} for it in self._parameters.values()]
        stored = {
            "version": 1,
            "parameters": declared,
            "case_sensitive": True,
            "groups": [{"parameters": list(names), "order": order} for names, order in groups],
            "constraints": [],
            "required": [],
        }
        self._functions: dict[int, str] = {}
        self._load(stored, constraints, require)
        if constraints:
            self._warn()

    @classmethod
    def parse(cls, text: str, constraints: Constraints = (), *, require: Iterable[Mapping[str, Any]] = ()) -> Model:
        """The model in a text that the `pairwise` command reads, with any further rules and rows."""
        return cls._of_text(Engine.parse("model", text.encode()), constraints, require)

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        constraints: Constraints = (),
        *,
        require: Iterable[Mapping[str, Any]] = (),
    ) -> Model:
        """As `parse`, for a file."""
        with open(path, "rb") as file:
            content = file.read(MAX_MODEL_BYTES + 1)
        if len(content) > MAX_MODEL_BYTES:
            raise Error(f"{path} is larger than {MAX_MODEL_BYTES >> 20} MiB")
        return cls._of_text(Engine.parse(os.fspath(path), content), constraints, require)

    @property
    def parameters(self) -> dict[str, list[Any]]:
        """Each name with its values."""
        return {name: list(it.values) for name, it in self._parameters.items()}

    def generate(
        self,
        *,
        order: int | None = None,
        seed: int = 0,
        effort: Effort = "default",
        time: float | None = None,
        max_rows: int | None = None,
    ) -> Suite:
        """Rows that cover every combination of values of any `order` parameters, by default 2.

        The same model and options give the same rows, unless the effort is "best", which searches
        for `time` seconds. Another `seed` gives other rows. `max_rows` is a budget, within which
        they cover what they can.
        """
        return self._generate(self._engine, (order, effort, seed, time, max_rows))

    def extend(
        self,
        rows: Iterable[GivenRow],
        *,
        order: int | None = None,
        seed: int = 0,
        effort: Effort = "default",
        time: float | None = None,
        max_rows: int | None = None,
    ) -> Suite:
        """As `generate`, but the suite starts with these rows, whose gaps are filled.

        A row that the model no longer allows is left out, with a `ModelWarning`.
        """
        rows = self._named(rows)
        for name in {name: None for row in rows for name in row if name not in self._parameters}:
            _warn(f"{name!r} is no parameter, so its values are left out")
        positions, faults = self._positions(rows)
        kept = [number for number in range(len(rows)) if number not in faults]
        engine, forbidden = self._engine.extending([positions[number] for number in kept])
        faults.update({kept[at]: "the constraints forbid it" for at in forbidden})
        for number, fault in sorted(faults.items()):
            _warn(f"row {number + 1} is left out: {fault}")
        return self._generate(engine, (order, effort, seed, time, max_rows))

    def verify(self, rows: Iterable[GivenRow], *, order: int | None = None) -> Coverage:
        """Judges rows from anywhere, so that `assert model.verify(rows)` fails unless they cover."""
        covered, impossible, missing, tuples, required, broken = self._engine.verify(self._known_positions(rows), order)
        violations = [
            Violation(row, self._functions.get(rule) or self._engine.constraint(rule)) for row, rule in broken
        ]
        missing_tuples = [self._values(combination) for combination in tuples]
        return Coverage(missing, missing_tuples, required, violations, covered, impossible)

    def locate(self, results: Iterable[tuple[GivenRow, bool]], *, order: int | None = None) -> Diagnosis:
        """The combinations that explain some results, each a row and whether it passed."""
        results = list(results)
        positions = self._known_positions(row for row, _ in results)
        verdicts = [(row, passed) for row, (_, passed) in zip(positions, results)]
        suspects, unexplained, to_run = self._engine.locate(verdicts, order)
        return Diagnosis(
            [Suspect(self._values(values), failures, cause) for values, failures, cause in suspects],
            unexplained,
            [self._values(zip(self._parameters, row)) for row in to_run],
        )

    @classmethod
    def _of_text(cls, engine: Engine, constraints: Constraints, require: Iterable[Mapping[str, Any]]) -> Model:
        model = cls.__new__(cls)
        model._engine, model._functions = engine, {}
        model._parameters = {
            name: TextParameter(name, texts, engine, column) for column, (name, texts) in enumerate(engine.parameters())
        }
        model._warn()
        constraints, require = _listed(constraints), list(require)
        if constraints or require:
            model._load(json.loads(engine.store()), constraints, require)
            model._warn()
        return model

    def _load(
        self, stored: dict[str, Any], constraints: list[Constraint], require: Iterable[Mapping[str, Any]]
    ) -> None:
        """Makes the engine from a model in its stored form, with these additions."""
        for constraint in constraints:
            if callable(constraint):
                self._functions[len(stored["constraints"])] = _constraints.describe(constraint)
            stored["constraints"].append(_constraints.stored(constraint, self._parameters))
        for row in self._named(require):
            for name in row:
                if name not in self._parameters:
                    raise Error(f"a required row names {name!r}, which is no parameter")
            [positions], faults = self._positions([row])
            if faults:
                raise Error(f"in a required row, {faults[0]}")
            stored["required"].append([it for it in zip(self._parameters, positions) if it[1] is not None])
        self._engine = Engine.load(json.dumps(stored))

    def _warn(self) -> None:
        for warning in self._engine.warnings():
            _warn(warning)

    def _generate(self, engine: Engine, options: tuple[int | None, str, int, float | None, int | None]) -> Suite:
        parameters = list(self._parameters.values())
        rows, summary = engine.generate(
            options, [it.values for it in parameters], lambda column, text: parameters[column].read(text)
        )
        suite = Suite(rows)
        suite.covered, suite.impossible, suite.missing, suite.lower_bound, suite.optimal = summary
        return suite

    def _values(self, positions: Iterable[tuple[str, int]]) -> Row:
        return {name: self._parameters[name].values[position] for name, position in positions}

    def _named(self, rows: Iterable[GivenRow]) -> list[Mapping[str, Any]]:
        named: list[Mapping[str, Any]] = []
        for row in rows:
            if isinstance(row, Mapping):
                named.append(row)
            elif isinstance(row, (list, tuple)) and len(row) == len(self._parameters):
                named.append(dict(zip(self._parameters, row)))
            else:
                raise Error(f"a row must be a dict, or a list of {len(self._parameters)} values, unlike {row!r}")
        return named

    def _positions(self, rows: Sequence[Mapping[str, Any]]) -> tuple[list[Positions], dict[int, str]]:
        """The rows as positions, with None for a gap, and the fault of each that has an unknown value."""
        positions: list[Positions] = [[None] * len(self._parameters) for _ in rows]
        faults: dict[int, str] = {}
        for column, (name, parameter) in enumerate(self._parameters.items()):
            numbers = [number for number, row in enumerate(rows) if name in row]
            values = [rows[number][name] for number in numbers]
            for number, value, position in zip(numbers, values, parameter.positions(values)):
                positions[number][column] = position
                is_undecided = isinstance(parameter, TextParameter) and value in (None, "?")
                if position is None and not is_undecided:
                    faults.setdefault(number, f"`{name}` has no value {value!r} of type {type(value).__name__}")
        return positions, faults

    def _known_positions(self, rows: Iterable[GivenRow]) -> list[Positions]:
        positions, faults = self._positions(self._named(rows))
        if faults:
            raise Error(f"in row {min(faults) + 1}, {faults[min(faults)]}")
        return positions


def generate(
    parameters: Parameters, constraints: Constraints = (), *, order: int | None = None, seed: int = 0
) -> Suite:
    """Short for `Model(parameters, constraints).generate(order=order, seed=seed)`."""
    return Model(parameters, constraints).generate(order=order, seed=seed)


def _listed(constraints: Constraints) -> list[Constraint]:
    return [constraints] if isinstance(constraints, str) or callable(constraints) else list(constraints)


def _warn(message: str) -> None:
    """Points at the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ModelWarning, stacklevel=level)

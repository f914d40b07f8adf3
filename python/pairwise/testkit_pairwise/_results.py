"""What a model returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]
"""Parameters' names with their values, in the order of the model."""


class Suite(list[Row]):
    """A list of rows, with what they achieved when they were generated."""

    covered: int
    """The tuples that the rows hold."""
    impossible: int
    """The tuples that no valid row can hold."""
    missing: int
    """The other tuples, which are none unless `max_rows` was too few."""
    lower_bound: int
    """A number of rows that no complete suite can go below."""
    optimal: bool
    """Whether it is proved that no suite is smaller."""


@dataclass(frozen=True)
class Violation:
    """A row, counted from 0, and a constraint that it breaks."""

    row: int
    constraint: str


@dataclass(frozen=True)
class Coverage:
    """What some rows cover. It is true if they are all valid and nothing is missing."""

    missing: int
    """The tuples that a valid row could hold and none does."""
    missing_tuples: list[Row]
    """The first 1,000 of them."""
    missing_required: list[int]
    """The model's required rows, counted from 0, that no row matches."""
    violations: list[Violation]
    """A row that breaks a constraint covers nothing."""
    covered: int
    impossible: int

    def __bool__(self) -> bool:
        return not (self.missing or self.missing_required or self.violations)


@dataclass(frozen=True)
class Suspect:
    """Values that are together in failing rows and in no passing row."""

    values: Row
    failures: int
    """The failing rows that hold them."""
    cause: int | None
    """Suspects with the same cause explain the same rows. One without is less likely."""


@dataclass(frozen=True)
class Diagnosis:
    """What passing and failing rows say about the cause of the failures."""

    suspects: list[Suspect]
    """The likeliest first."""
    unexplained: list[int]
    """Failing rows, counted from 0, that no cause explains, such as one that also passed."""
    next: list[Row]
    """Rows whose results would tell the suspects apart. Empty when more would tell nothing."""

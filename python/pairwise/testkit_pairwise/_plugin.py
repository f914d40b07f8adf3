"""pytest's plugin: after the run, it names the suspects, and counts what skips left uncovered.

Under xdist the tests run in other processes than the summary. So each report carries its row, and
the report of a case that did not pass carries the model too.
"""

from __future__ import annotations

import itertools
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pytest

from ._model import Positions
from ._native import Engine, Error
from ._parametrize import MARK, Plan

_MAX_LISTED = 10


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARK}: a case that testkit_pairwise.parametrize made")
    config.pluginmanager.register(Recorder())


@dataclass
class Run:
    """The cases of one test that differ only in their row."""

    title: str
    plan: dict[str, Any] = field(default_factory=dict)
    rows: dict[str, Positions] = field(default_factory=dict)
    verdicts: dict[str, bool] = field(default_factory=dict)
    """Whether each case passed. One that was skipped or expected to fail has no verdict."""


class Recorder:
    def __init__(self) -> None:
        self._cases: dict[pytest.Item, list[tuple[str, str, Plan, Positions]]] = {}
        self._numbers: dict[object, int] = {}
        self._runs: dict[str, Run] = {}

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if not isinstance(item, pytest.Function):
            return
        for mark in item.iter_markers(MARK):
            plan, positions = mark.args
            test = f"{item.parent.nodeid if item.parent else ''}::{item.originalname}"
            # Other parametrizations repeat the suite, and a fault may be in only one repeat. Every
            # worker collects in the same order, and so numbers the repeats alike.
            others = {name: it for name, it in item.callspec.params.items() if name not in plan.arguments}
            repeat = (test, plan, *map(id, others.values()))
            number = self._numbers.setdefault(repeat, len(self._numbers))
            title = f"{item.nodeid} and the other cases with its {', '.join(others)}" if others else test
            self._cases.setdefault(item, []).append((f"{test} {number}", title, plan, positions))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if item in self._cases:
            is_plain_pass = report.passed and not hasattr(report, "wasxfail")
            report.pairwise = [
                (key, title, positions, {} if is_plain_pass else plan.portable)
                for key, title, plan, positions in self._cases[item]
            ]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        cases = getattr(report, "pairwise", None)
        if not cases:
            return
        is_expected = hasattr(report, "wasxfail") or str(report.longrepr).startswith("[XPASS(strict)]")
        is_verdict = report.failed or (report.passed and report.when == "call")
        for key, title, positions, plan in cases:
            run = self._runs.setdefault(key, Run(title))
            run.plan = plan or run.plan
            if is_verdict and not is_expected:
                run.verdicts[report.nodeid] = report.passed and run.verdicts.get(report.nodeid, True)
            if is_verdict or is_expected or report.skipped:
                run.rows[report.nodeid] = positions
            if report.failed:
                run.title = title

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        runs = [run for _, run in sorted(self._runs.items()) if run.plan and run.verdicts]
        sections = [(run.title, lines) for run in runs if (lines := _summary(run))]
        if sections:
            terminalreporter.section("pairwise")
        for title, lines in sections:
            terminalreporter.line(_printable(title), bold=True)
            for line in lines:
                terminalreporter.line(f"  {_printable(line)}")


def _summary(run: Run) -> list[str]:
    try:
        engine = Engine.load(run.plan["model"])
        return [*_suspects(run, engine), *_lost_coverage(run, engine)]
    except Error as error:
        return [f"No summary: {error}"]


def _suspects(run: Run, engine: Engine) -> Iterator[str]:
    cases = sorted(run.verdicts)
    failures = sum(not passed for passed in run.verdicts.values())
    if not failures:
        return
    if failures == len(cases):
        yield "No case passed, so no combination stands out."
        return
    results = [(run.rows[case], run.verdicts[case]) for case in cases]
    suspects, unexplained, to_run = engine.locate(results, run.plan["order"])
    labels = dict(run.plan["labels"])

    def combination(values: Iterable[tuple[str, int]]) -> str:
        return ", ".join(f"{name}={labels[name][position]}" for name, position in values)

    yield f"{failures} of {len(cases)} cases failed."
    likely = (suspect for suspect in suspects if suspect[2] is not None)
    causes = [list(group) for _, group in itertools.groupby(likely, lambda suspect: suspect[2])]
    for number, group in enumerate(causes[:_MAX_LISTED], 1):
        yield f"Cause {number}:" if len(group) == 1 else f"Cause {number}, one of these {len(group)}:"
        yield from _listed([f"{combination(values)}  ({count} failed)" for values, count, _ in group])
    if len(causes) > _MAX_LISTED:
        yield f"There are {len(causes) - _MAX_LISTED} more causes."
    if unexplained:
        yield "No combination explains these; the test may be flaky:"
        yield from _listed([cases[at] for at in unexplained])
    if to_run and any(len(group) > 1 for group in causes):
        yield "These rows would tell the suspects apart:"
        yield from _listed([combination(zip(labels, row)) for row in to_run])


def _lost_coverage(run: Run, engine: Engine) -> Iterator[str]:
    idle = len(run.rows) - len(run.verdicts)
    if not idle:
        return
    with_idle = engine.verify(list(run.rows.values()), run.plan["order"])[0]
    without = engine.verify([run.rows[case] for case in run.verdicts], run.plan["order"])[0]
    if with_idle > without:
        yield f"Skips and xfails left {with_idle - without} of {with_idle} combinations untested."
        yield "A constraint in their place would cover the possible ones in other cases."


def _listed(lines: list[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_MAX_LISTED])
    if len(lines) > _MAX_LISTED:
        yield f"  and {len(lines) - _MAX_LISTED} more"


def _printable(text: str) -> str:
    return "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text)

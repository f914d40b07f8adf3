"""Runs PICT and pairwise on seeded random models. Usage: agreement.py PAIRWISE COUNT

Prints how often each outcome was met. Models on which the two differ go to stderr.
"""

import collections
import itertools
import os
import random
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from pypict import capi

# PICT hangs on text that is not ASCII.
NAMES = ["OS", "File system", "size (KB)", "x.y", "Screen_1", "If", "a-b", "No#"]
TEXTS = ["Win 10", "mac", "C#", "x86_64", "-O2", "a.b", "N/A", "(none)", "10:30", "it's"]
NUMBERS = ["0", "1", "-5", "2.5", "1e3", "007", "+4", "0x10"]
AGREED = "Both give valid suites with the promised coverage"

Row = tuple[str, ...]


@dataclass
class Model:
    names: list[str]
    order: int
    values: list[list[str]] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)
    sub_models: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)

    def text(self, sub_models: bool = True) -> str:
        return "\n".join(self.declarations + self.sub_models * sub_models + self.constraints)


def declare(model: Model, name: str, dice: random.Random) -> None:
    values = dice.sample(dice.choice([TEXTS, NUMBERS]), dice.randint(1, 4))
    spelt = []
    for place, value in enumerate(values):
        prefix = "~" if place > 0 and dice.random() < 0.08 else ""
        alias = f" | {value}=alias" if dice.random() < 0.1 else ""
        weight = f" ({dice.randint(1, 9)})" if dice.random() < 0.1 else ""
        spelt.append(prefix + value + alias + weight)
    if model.values and dice.random() < 0.1:
        values, spelt = model.values[0], [f"<{model.names[0]}>"]
    model.values.append(values)
    gap = dice.choice([",", ", ", " ,\t"])
    model.declarations.append(f"{name}{dice.choice([':', ' : '])}{gap.join(spelt)}")


def condition(model: Model, depth: int, dice: random.Random) -> str:
    if depth > 0 and dice.random() < 0.6:
        left, right = condition(model, depth - 1, dice), condition(model, depth - 1, dice)
        return dice.choice([f"{left} OR {right}", f"({left} and\n {right})", f"NOT ({left})"])
    column = dice.randrange(len(model.names))
    name, values = model.names[column], model.values[column]
    numeric = values[0] in NUMBERS
    first, second = (v if numeric else f'"{v.upper()}"' for v in dice.choices(values, k=2))
    sign = dice.choice(["=", "=", "<>", "<>", "<", "<=", ">", ">="])
    alike = [
        n for n, v in zip(model.names, model.values, strict=True) if (v[0] in NUMBERS) == numeric
    ]
    forms = [f"[{name}] {sign} {first}"] * 3 + [
        f"[{name}] {dice.choice(['IN', 'not in'])} {{{first}, {second}}}",
        f"[{name}] {sign} [{dice.choice(alike)}]" if len(alike) > 1 else f"[{name}] = {first}",
        f"[{name}] > {first}"
        if numeric
        else f'[{name}] {dice.choice(["LIKE", "NOT LIKE"])} "?*{values[0][-1]}"',
    ]
    return dice.choice(forms)


def random_model(seed: int) -> Model:
    dice = random.Random(seed)
    names = dice.sample(NAMES, dice.randint(3, 6))
    model = Model(names, dice.choice([1, 2, 2, 2, 3]))
    for name in names:
        declare(model, name, dice)
    for _ in range(dice.choice([0, 0, 0, 1, 1, 2])):
        members = dice.sample(names, dice.randint(2, 3))
        model.sub_models.append(f"{{ {', '.join(members)} }} @ {dice.randint(1, len(members))}")
    for _ in range(dice.randint(0, 3)):
        parts = [condition(model, 1, dice) for _ in range(3)]
        forms = ["IF {} THEN {};", "if {} then {}\n else {};", "{} OR {};"]
        model.constraints.append(dice.choice(forms).format(*parts))
    return model


def pict(folder: Path, text: str, order: int) -> str:
    """PICT's suite, or nothing. It runs in a child, since it can abort or hang."""
    (folder / "model").write_text(text)
    (folder / "suite").write_text("")
    child = os.fork()
    if child == 0:
        signal.setitimer(signal.ITIMER_REAL, 1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        try:
            (folder / "suite").write_text(capi.execute([str(folder / "model"), f"/o:{order}"]))
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    return (folder / "suite").read_text()


def rows(suite: str) -> set[Row]:
    return {tuple(line.replace("=alias", "").split("\t")) for line in suite.splitlines()[1:]}


def tuples(suite: set[Row], order: int) -> set[tuple[tuple[int, str], ...]]:
    """A row with a negative value covers only the tuples that hold it."""
    return {
        cells
        for row in suite
        for cells in itertools.combinations(enumerate(row), order)
        if any(v.startswith("~") for _, v in cells) or not any(v.startswith("~") for v in row)
    }


def compare(program: str, folder: Path, model: Model) -> str:
    # PICT's own product says which rows are valid.
    valid = rows(pict(folder, model.text(sub_models=False), len(model.names)))
    theirs = pict(folder, model.text(), model.order)
    path, order = str(folder / "model"), f"/o:{model.order}"
    ours = subprocess.run([program, path, order], capture_output=True, text=True, check=False)
    if not theirs:
        return "Both refuse" if ours.returncode else "Only PICT refuses or crashes"
    if ours.returncode:
        return "Only pairwise refuses"
    if theirs.splitlines()[0] != ours.stdout.splitlines()[0]:
        return "PICT reads a constraint as a parameter"
    if not rows(ours.stdout) <= valid:
        return "pairwise prints a row that PICT's product lacks"
    if not model.sub_models and tuples(rows(ours.stdout), model.order) != tuples(
        valid, model.order
    ):
        return "pairwise misses a tuple"
    if not rows(theirs) <= valid:
        return "PICT prints a row that its own product lacks"
    verify = [program, "verify", path, str(folder / "suite"), order]
    if subprocess.run(verify, capture_output=True, check=False).returncode:
        kind = "with" if model.sub_models else "without"
        return f"PICT's suite fails `pairwise verify`, {kind} sub-models"
    return AGREED


def main() -> None:
    program, count = sys.argv[1:]
    outcomes: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(int(count)):
            model = random_model(seed)
            outcome = compare(program, Path(folder), model)
            outcomes[outcome] += 1
            if "pairwise" in outcome or "lacks" in outcome:
                print(f"# {seed}, /o:{model.order}: {outcome}\n{model.text()}\n", file=sys.stderr)
    for outcome, times in outcomes.most_common():
        print(f"{outcome}\t{times}")


if __name__ == "__main__":
    main()

import copy
import enum
import itertools
import json
import multiprocessing
import random
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import testkit_pairwise as pairwise
from testkit_pairwise import AllPairs, Error, Model, ModelWarning

ABC = {"a": [1, 2, 3], "b": ["x", "y"], "c": [True, False]}


def tuples(rows, order=2):
    """By `repr`, so that 1 and True stay apart."""
    return {repr(combination) for row in rows for combination in itertools.combinations(enumerate(row), order)}


def values(rows):
    return [list(row.values()) for row in rows]


@pytest.mark.filterwarnings("ignore::testkit_pairwise.ModelWarning")
@pytest.mark.parametrize("seed", range(25))
def test_covers_what_brute_force_finds_possible(seed):
    draw = random.Random(seed)
    parameters = {name: list(range(draw.randint(2, 4))) for name in "abcde"}
    order = draw.choice([2, 3])
    barred = [{name: draw.choice(parameters[name][1:]) for name in draw.sample("abcde", 2)} for _ in range(4)]

    def lazy(row):
        return not any(all(row[name] == value for name, value in it.items()) for it in barred)

    def named(e, b):
        return b + e != 3

    rows = pairwise.generate(parameters, [lazy, named, "a <= c + 1"], order=order)
    everything = (dict(zip(parameters, it)) for it in itertools.product(*parameters.values()))
    valid = [it for it in everything if lazy(it) and named(it["e"], it["b"]) and it["a"] <= it["c"] + 1]
    assert all(row in valid for row in rows)
    assert tuples(values(rows), order) == tuples(values(valid), order)
    assert rows.covered == len(tuples(values(valid), order))


def test_values_that_are_equal_across_types_stay_apart():
    alike = [1, True, 1.0, "1", 0.0, -0.0, (1,), (True,), [1], [True], None, float("nan")]
    model = Model({"x": alike, "y": ["a", "b"]})
    rows = model.generate()
    assert tuples(values(rows)) == tuples(itertools.product(alike, "ab"))
    assert model.verify(rows)
    copies = [{**row, "x": list(row["x"])} if isinstance(row["x"], list) else row for row in rows]
    assert model.verify(copies)
    as_ones = [{**row, "x": 1} if row["x"] is True else row for row in rows]
    assert repr(model.verify(as_ones).missing_tuples) == "[{'x': True, 'y': 'a'}, {'x': True, 'y': 'b'}]"
    suspects = model.locate((row, row["x"] is not True) for row in rows).suspects
    assert suspects[0].values["x"] is True
    with pytest.raises(Error, match="row 1, `x` has no value True of type bool"):
        Model({"x": [1, 2]}).verify([{"x": True}, {"x": 2}])


def test_rows_hold_the_objects_themselves_even_if_they_cannot_be_compared():
    class Awkward:
        def __eq__(self, other):
            raise AssertionError

        __hash__ = __repr__ = __eq__

    objects = [Awkward(), Awkward(), {}, {}]
    model = Model({"x": iter(objects), "y": range(2)}, lambda x, y: y == 0 or x is not objects[0])
    rows = model.generate()
    assert len(rows) == 7 and {id(row["x"]) for row in rows} == set(map(id, objects))
    assert model.verify(rows)


def test_a_repeated_value_counts_once():
    assert Model({"x": [1, 2, 1, (3,), (3,)]}).parameters == {"x": [1, 2, (3,)]}


def test_text_constraints_mind_case_and_see_names():
    colour = enum.Enum("Colour", "RED GREEN")
    parameters = {"n": ["a", "A"], "N": colour, "kind": [int, str], "on": [True, False]}
    rows = pairwise.generate(parameters, ['IF [n] = "a" THEN [N] = "RED"', "kind == int => on"])
    assert {(row["n"], row["N"].name) for row in rows} == {("a", "RED"), ("A", "RED"), ("A", "GREEN")}
    assert (int, False) not in {(row["kind"], row["on"]) for row in rows}


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        (lambda a, b: 1 / (a - 3) < 0, r"test_model.py:\d+ raised ZeroDivisionError.* for \{'a': 3, 'b': 'x'\}"),
        (lambda a: next(iter([])), "raised StopIteration"),
        (lambda a: False if a == 1 else None, "must return a bool, but gave None"),
        (lambda a: (a > 1,), "must return a bool"),
        (lambda a: (it for it in [a]), "must return a bool"),
        (lambda aa: aa != 1, "takes `aa`, which is no parameter"),
        (lambda row: row.get("aa") != 1, "no parameter 'aa'"),
        (lambda a: a > 9, "no row satisfies"),
        (lambda: False, "no row satisfies"),
        ('b == "z"', 'no value "z"'),
        ("d == 1", "no parameter `d`"),
        ("a == 1; b == x", "expected"),
        ("", "expected"),
    ],
)
def test_a_faulty_constraint_is_an_error(constraint, message):
    with pytest.raises(Error, match=message):
        Model(ABC, constraint)


def test_a_function_is_asked_only_about_what_it_reads():
    wide = {f"p{number}": range(3) for number in range(30)}
    rows = pairwise.generate(wide, lambda row: row["p29"] != 0 or row["p3"] == 2)
    assert {row["p3"] for row in rows if row["p29"] == 0} == {2}
    with pytest.raises(Error, match="split it"):
        Model(wide, lambda row: sum(row.values()) < 9)


@pytest.mark.parametrize("parameters", [{}, {"a": []}, {"a": "abc"}, {"a": {"x", "y"}}, {"a": 1}, {1: [1]}, [[1], [2]]])
def test_refuses_what_is_no_list_of_values(parameters):
    with pytest.raises((Error, TypeError)):
        Model(parameters)


@pytest.mark.parametrize(
    "options",
    [{"order": 0}, {"order": 4}, {"max_rows": 0}, {"effort": "x"}, {"time": 1}, {"effort": "best", "time": -1}],
)
def test_refuses_options_that_do_not_fit(options):
    with pytest.raises(Error):
        Model(ABC).generate(**options)


def test_warns_of_a_value_that_can_never_appear():
    with pytest.warns(ModelWarning, match="of `a` can never appear") as caught:
        Model(ABC, lambda a: a != 2)
    assert caught[0].filename == __file__


def test_required_rows_groups_and_budgets():
    model = Model({**ABC, "d": [0, 1]}, require=[{"a": 3, "d": 1}], groups=[(["a", "b", "c"], 3)])
    rows = model.generate()
    assert (rows[0]["a"], rows[0]["d"]) == (3, 1)
    assert len({(row["a"], row["b"], row["c"]) for row in rows}) == 12
    few = model.generate(max_rows=5)
    assert len(few) == 5 and few.missing == model.verify(few).missing > 0
    for required in [{"a": 4}, {"z": 1}]:
        with pytest.raises(Error, match="required row"):
            Model(ABC, require=[required])


def test_verify_is_false_for_gaps_and_broken_rules():
    def small(a, b):
        return a < 3 or b == "x"

    model = Model(ABC, ["a == 1 => c", small])
    rows = model.generate()
    assert model.verify(rows) and model.verify(values(rows))
    assert not model.verify([]) and not model.verify(rows[1:]) and not model.verify(rows, order=3)
    found = model.verify([[1, "x", False], [3, "y", True], *rows])
    assert not found and found.missing == 0
    assert [it.row for it in found.violations] == [0, 1]
    assert found.violations[0].constraint == "a == 1 => c" and "small" in found.violations[1].constraint
    for row in [{"a": 1}, [1, "x"], "abc"]:
        with pytest.raises(Error):
            model.verify([row])


def test_extend_keeps_the_rows_that_still_hold():
    old = pairwise.generate(ABC)
    model = Model({**ABC, "a": [1, 2], "d": [0, 1]}, "a == 1 => b == x")
    with pytest.warns(ModelWarning, match="left out") as caught:
        rows = model.extend(old)
    kept = [row for row in old if row["a"] == 2 or (row["a"], row["b"]) == (1, "x")]
    assert len(caught) == len(old) - len(kept)
    assert [{name: row[name] for name in ABC} for row in rows[: len(kept)]] == kept
    assert model.verify(rows)


def test_locate_narrows_down_to_the_fault():
    model = Model({name: range(3) for name in "abcd"})
    rows, results = model.generate(), []
    while rows:
        results += [(row, (row["b"], row["d"]) != (2, 0)) for row in rows]
        diagnosis = model.locate(results)
        rows = diagnosis.next
    assert [it.values for it in diagnosis.suspects if it.cause is not None] == [{"b": 2, "d": 0}]
    with pytest.raises(TypeError):
        model.locate([(results[0][0], "fail")])


PICT = """\
File system: FAT | FAT16, NTFS
Python: 3.9, 3.10
Size: 10, 2.5, ~-1
Quick: true, false
$Result: slow, fast
IF [Quick] = "true" THEN [$Result] = "fast";
"""


def test_a_model_file_gives_the_rows_of_the_command(tmp_path):
    path = tmp_path / "disk.pict"
    path.write_text(PICT, encoding="utf-16")
    model = Model.read(path)
    assert repr(list(model.parameters.values())[1:4]) == "[['3.9', '3.10'], [10, 2.5, -1], [True, False]]"
    command = Path(sysconfig.get_path("scripts"), "pairwise")
    printed = json.loads(subprocess.check_output([command, path, "--format", "json"]))
    meaning = {"10": 10, "2.5": 2.5, "~-1": -1, "true": True, "false": False, "?": None}
    rows = model.generate()
    assert rows == [{name: meaning.get(text, text) for name, text in row.items()} for row in printed]
    assert model.verify(rows) and model.verify(printed)


def test_a_model_file_takes_further_rules():
    with pytest.warns(ModelWarning, match="can never appear"):
        model = Model.parse("A: 1, 2, 3\nB: x, y\n[A] < 3;", lambda A, B: (A, B) != (1, "y"))
    assert sorted(values(model.generate())) == [[1, "x"], [2, "x"], [2, "y"]]


def test_a_faulty_file_is_named_with_its_line(tmp_path):
    path = tmp_path / "bad.pict"
    path.write_text("A: 1, 2\nB: x, y\n[A] = ;\n")
    with pytest.raises(Error, match=r"bad\.pict:3:"):
        Model.read(path)


def test_allpairs_applies_a_filter_to_every_prefix():
    def allowed(row):
        if len(row) == 2 and row == [1, "y"]:
            return False
        return row[-1] is not False or row[0] != 3

    lists = list(ABC.values())
    valid = [it for it in itertools.product(*lists) if all(allowed(list(it[:end])) for end in (1, 2, 3))]
    rows = list(AllPairs(lists, filter_func=allowed))
    assert tuples(rows) == tuples(valid)
    more = list(AllPairs(lists, allowed, previously_tested=rows[:3]))
    assert tuples(rows[:3] + more) == tuples(valid) and not any(row in more for row in rows[:3])
    assert next(AllPairs(ABC, n=3))._fields == ("a", "b", "c")


def test_allpairs_lets_a_filter_rely_on_its_earlier_verdicts():
    def divides(row):
        return row != [1, 0] if len(row) < 3 else row[0] == 0 or row[2] % row[1] == 0

    assert [1, 2, 4] in list(AllPairs([[0, 1], [0, 2], [3, 4]], divides))
    with pytest.raises(Error, match="ZeroDivisionError"):
        AllPairs([[0, 1, 2], [0, 2], [3, 4]], divides)


def count_rows():
    return len(pairwise.generate(ABC))


@pytest.mark.skipif(sys.platform != "linux", reason="fork is safe only there")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_works_in_a_forked_child():
    assert count_rows() == 6
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_rows).get(60) == 6


@pytest.mark.skipif(sys.platform == "win32", reason="it has no timer that signals")
@pytest.mark.parametrize("call", ["generate", "verify"])
def test_ctrl_c_ends_a_long_call_and_the_next_one_works(call):
    script = f"""
import signal, testkit_pairwise as pairwise
model = pairwise.Model({{f"p{{it}}": range(6) for it in range(60)}})
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal({int(signal.SIGINT)}))
calls = dict(
    generate=lambda: model.generate(effort="best", time=3600),
    verify=lambda: model.verify([[0] * 60] * 500, order=4),
)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    while True:
        calls["{call}"]()
except KeyboardInterrupt:
    print(len(pairwise.generate(dict(a=[1, 2], b=[1, 2]))))
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=120) == b"4\n"


def test_rows_may_hold_copies_of_the_values():
    values = [[1], [True], [1.0], {"k": [1]}, {"k": [2]}, ([1],), bytearray(b"x"), bytearray(b"y")]
    model = Model({"a": values, "b": [0, 1]})
    rows = [copy.deepcopy(row) for row in model.generate()]
    assert model.verify(rows)
    assert model.verify(rows[1:]).missing_tuples == rows[:1]
    with pytest.raises(Error, match="has no value"):
        model.verify([{"a": [2], "b": 0}])

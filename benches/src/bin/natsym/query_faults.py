"""Counts the faulty versions of queries that some rows tell from the originals, on DuckDB.

Usage: query_faults.py QUERIES TESTS MOST GENERATOR

QUERIES has `schema.ddl` and `NAME.sql`, and TESTS has natsym's tests in a folder `NAME`. MOST faulty
versions of each query are drawn. GENERATOR is `tpch` or `tpcds`, or `none` for no other rows. Each
line of the output is JSON: a query, a kind of fault, the edit, and whether each set of rows found it.
"""

from __future__ import annotations

import datetime
import json
import random
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import sqlglot
from sqlglot import exp

COMPARISONS = [exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE]
AGGREGATES = [exp.Sum, exp.Avg, exp.Min, exp.Max]
# A faulty version that runs this many seconds on the large sets counts as found by them.
PATIENCE = 1.0
Edit = tuple[str, Any]


def changed(node: Any, **args: Any) -> Any:
    copy = node.copy()
    for name, value in args.items():
        copy.set(name, value)
    return copy


def other_constants(node: Any) -> list[Any]:
    text = node.this
    if not node.is_string or isinstance(node.parent, exp.Interval):
        step = 0.01 if "." in text else 1
        numbers = [round(type(step)(float(text)) + it, 10) for it in (step, -step)]
        return [changed(node, this=str(it)) for it in numbers if it >= 0]
    try:
        day = datetime.date.fromisoformat(text)
        return [changed(node, this=str(day + datetime.timedelta(it))) for it in (1, -1)]
    except ValueError:
        return [changed(node, this=text.strip("%") if "%" in text else text + "x")]


def edits(node: Any, siblings: dict[str, list[str]], draw: random.Random) -> Iterator[Edit]:
    """What may stand in place of one node."""
    kind = type(node)
    if kind in COMPARISONS:
        other = draw.choice([it for it in COMPARISONS if it is not kind])
        yield "comparison", other(**node.copy().args)
    if kind in (exp.And, exp.Or):
        yield "connective", exp.paren((exp.Or if kind is exp.And else exp.And)(**node.copy().args))
    if kind is exp.Literal:
        yield "constant", draw.choice(other_constants(node))
    if kind is exp.Join and node.args.get("on"):
        for side in {"", "LEFT", "RIGHT", "FULL"} - {node.side}:
            yield "join kind", changed(node, side=side or None, kind=None)
    if kind in AGGREGATES:
        yield "aggregate", draw.choice([it for it in AGGREGATES if it is not kind])(this=node.this.copy())
    if kind is exp.Column and siblings.get(node.name.lower()):
        yield "column", changed(node, this=exp.to_identifier(draw.choice(siblings[node.name.lower()])))
    if kind in (exp.Sum, exp.Avg, exp.Count) and not isinstance(node.this, exp.Star):
        value = node.this.copy()
        yield (
            "distinct",
            changed(
                node,
                this=value.expressions[0] if isinstance(value, exp.Distinct) else exp.Distinct(expressions=[value]),
            ),
        )
    if kind is exp.Select and node.args.get("distinct"):
        yield "distinct", changed(node, distinct=None)
    if kind is exp.Union:
        yield "distinct", changed(node, distinct=not node.args.get("distinct"))
    if kind is exp.Is:
        yield "null handling", exp.paren(exp.not_(node.copy()))
    if kind is exp.Coalesce:
        yield "null handling", node.this.copy()
    if kind is exp.Count and isinstance(node.this, exp.Column):
        yield "null handling", changed(node, this=exp.Star())
    if kind is exp.Window and type(node.this) in AGGREGATES:
        yield "frame", changed(node, spec=exp.WindowSpec(kind="ROWS", start="CURRENT ROW", end="CURRENT ROW"))
        if node.args.get("order"):
            yield (
                "frame",
                changed(node, spec=exp.WindowSpec(kind="ROWS", start="1", start_side="PRECEDING", end="CURRENT ROW")),
            )
    if kind is exp.Window and node.args.get("partition_by"):
        yield "frame", changed(node, partition_by=node.copy().args["partition_by"][:-1])


def faulty_versions(tree: Any, siblings: dict[str, list[str]], draw: random.Random) -> Iterator[tuple[str, str, str]]:
    """Each kind, edit and query, in a random order."""
    found = [(at, *edit) for at, node in enumerate(tree.walk()) for edit in edits(node, siblings, draw)]
    found.sort(key=lambda it: (it[0], it[1], it[2].sql()))
    draw.shuffle(found)
    for at, kind, replacement in found:
        copy = tree.copy()
        node = list(copy.walk())[at]
        edit = f"{node.sql()[-50:]} -> {replacement.sql()[-50:]} in {node.parent.sql()[:60] if node.parent else ''}"
        node.replace(replacement)
        yield kind, edit, (replacement if node is copy else copy).sql("duckdb")


def outcome(db: Any, schema: str, query: str, is_ordered: bool) -> list[str] | None:
    """None if it fails, or takes too long."""
    timer = threading.Timer(PATIENCE if schema in ("random", "sample") else 60, db.interrupt)
    timer.start()
    try:
        rows = db.execute(f"USE {schema}").execute(query).fetchall()
    except duckdb.Error:
        return None
    finally:
        timer.cancel()
    lines = [repr([f"{float(it):.9g}" if hasattr(it, "as_integer_ratio") else it for it in row]) for row in rows]
    return lines if is_ordered else sorted(lines)


def load_tests(db: Any, folder: Path) -> tuple[list[tuple[str, bool]], dict[str, int]]:
    """A schema for each test whose result is certain, whether its order is, and the rows of each table."""
    schemas, sizes = [], dict[str, int]()
    for at, manifest in enumerate(sorted(folder.glob("*/test.json"))):
        test = json.loads(manifest.read_text())
        rules = test["results"][0].get("compare", {}) if test["results"] else {}
        if test["throws"] or rules.get("open_columns") or rules.get("open_count"):
            continue
        db.execute(f"CREATE SCHEMA test{at}")
        for name in (it["name"] for it in test["inputs"]):
            rows = [
                json.loads(it, parse_float=str) for it in (manifest.parent / f"{name}.jsonl").read_text().splitlines()
            ]
            db.execute(f"CREATE TABLE test{at}.{name} AS FROM main.{name} LIMIT 0")
            if rows:
                values = ", ".join(f"({', '.join(exp.convert(it).sql() for it in row.values())})" for row in rows)
                db.execute(f"INSERT INTO test{at}.{name} VALUES {values}")
            sizes[name] = sizes.get(name, 0) + len(rows)
        schemas.append((f"test{at}", bool(rules.get("ordered"))))
    return schemas, sizes


def load_random(db: Any, columns: list[tuple[str, str, str]], sizes: dict[str, int]) -> None:
    """100 times as many rows. Whole numbers are few enough for joins to match."""
    db.execute("CREATE SCHEMA random; SELECT setseed(0.5)")
    most = 100 * max(sizes.values(), default=1)
    draws = {
        "VARCHAR": "left(md5(random()::VARCHAR), 6)",
        "DATE": "DATE '1990-01-01' + (random() * 5500)::INT",
        "DECIMAL": "random() * 1000",
    }
    for table, size in sizes.items():
        own = [
            f"({draws.get(kind.split('(')[0], f'random() * {most}')})::{kind} AS {name}"
            for owner, name, kind in columns
            if owner == table
        ]
        db.execute(f"CREATE TABLE random.{table} AS SELECT {', '.join(own)} FROM range({100 * size})")


def main() -> None:
    queries, tests, most, generator = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
    db = duckdb.connect(config={"threads": 1, "memory_limit": "2GB", "temp_directory": ""})
    db.execute((queries / "schema.ddl").read_text())
    columns = db.execute(
        "SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE NOT internal"
    ).fetchall()
    siblings = {
        name: [it[1] for it in columns if it[::2] == (table, kind) and it[1] != name] for table, name, kind in columns
    }
    others = [] if generator == "none" else ["random", "sample"]
    if others:
        package = Path(__import__(f"duckdb_extension_{generator}").__path__[0])
        db.execute(f"LOAD '{next(package.rglob('*.duckdb_extension'))}'; CREATE SCHEMA sample")
        db.execute(f"CALL {'dbgen' if generator == 'tpch' else 'dsdgen'}(sf = 0.01, schema = 'sample')")
    for path in (it for it in sorted(queries.glob("*.sql")) if (tests / it.stem).exists()):
        tree = sqlglot.parse_one(path.read_text(), "spark")
        (schemas, sizes), original = load_tests(db, tests / path.stem), tree.sql("duckdb")
        load_random(db, columns, sizes)
        sets = [*schemas, *((it, bool(tree.args.get("order"))) for it in others)]
        expected = {schema: outcome(db, schema, original, is_ordered) for schema, is_ordered in sets}
        drawn = 0
        for kind, edit, query in faulty_versions(tree, siblings, random.Random(path.stem)):
            if drawn == most:
                break
            # One that does not run on empty tables is no query.
            if outcome(db, "main", query, False) is None:
                continue
            drawn += 1

            def finds(schema: str, is_ordered: bool, query: str = query, expected: Any = expected) -> bool:
                return expected[schema] is not None and outcome(db, schema, query, is_ordered) != expected[schema]

            found = [any(finds(*it) for it in schemas), *(finds(*it) for it in sets[len(schemas) :])]
            print(json.dumps([path.stem, kind, edit, found]), flush=True)
        db.execute("USE main")
        for (schema,) in db.execute(
            "SELECT schema_name FROM duckdb_schemas() WHERE schema_name ~ 'test.*|random'"
        ).fetchall():
            db.execute(f"DROP SCHEMA {schema} CASCADE")


main()

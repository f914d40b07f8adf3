"""The end of an emitted pytest module. It stands in for Spark's readers, writers and tables."""

from __future__ import annotations  # noqa: I001

import contextlib
import dataclasses
import datetime
import decimal
import json
import math
import os
import pathlib
import re
import runpy
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import pyspark.errors
import pyspark.sql
import pytest
from natsym_shared import NOW, call_entry, frames_in, import_folders, import_with_fixed_clock, is_jobs_own

JOB, ENTRY = "", ""  # The module's head has these.
ARGS: list[str] = []  # The module's head has these.
INPUTS: dict[str, tuple[str, str]] = {}  # The module's head has these.


@dataclasses.dataclass
class Result:
    """What the job writes, shows, collects or returns. What is open may be anything."""

    how: str
    name: str
    target: str
    schema: str
    rows: list[dict[str, Any]]
    ordered: bool = False
    open_columns: Sequence[int] = ()
    open_arrays: bool = False
    open_count: bool = False


@pytest.fixture(scope="module")
def natsym_spark() -> Iterator[Any]:
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = pyspark.sql.SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    yield builder.getOrCreate()


def typed(value: Any, kind: Any) -> Any:
    """A value as a test spells it, as PySpark has it."""
    name = kind.typeName()
    if value is None:
        return None
    if name == "struct":
        return tuple(typed(it, field.dataType) for it, field in zip(value.values(), kind))
    if name == "array":
        return [typed(it, kind.elementType) for it in value]
    if name == "map":
        return {typed(key, kind.keyType): typed(it, kind.valueType) for key, it in value.items()}
    if name.startswith("timestamp"):
        time = datetime.datetime.strptime(value, "%Y-%m-%d %H:%M:%S" + (".%f" if "." in value else ""))
        return time if name.endswith("ntz") else time.replace(tzinfo=datetime.timezone.utc)  # noqa: UP017
    convert: dict[str, Any] = {
        "date": datetime.date.fromisoformat,
        "decimal": decimal.Decimal,
        "double": float,
        "float": float,
        "binary": lambda it: bytearray(it, "latin-1"),
        "daytimeinterval": lambda it: datetime.timedelta(microseconds=it),
    }
    return convert.get(name, lambda it: it)(value)


def pair_off(left: Sequence[Any], right: Sequence[Any], kind: Any, result: Result) -> bool:
    """Whether they hold the same, in any order."""
    rest = list(right)
    for item in left:
        found = [at for at, other in enumerate(rest) if same(item, other, kind, result)]
        if not found:
            return False
        del rest[found[0]]
    return not rest


def same(wanted: Any, found: Any, kind: Any, result: Result) -> bool:
    name = kind.typeName()
    if wanted is None or found is None:
        return wanted is found
    if name == "struct":
        return all(same(a, b, field.dataType, result) for a, b, field in zip(wanted, found, kind))
    if name == "array" and result.open_arrays:
        return pair_off(wanted, found, kind.elementType, result)
    if name == "array":
        return len(wanted) == len(found) and all(same(a, b, kind.elementType, result) for a, b in zip(wanted, found))
    if name == "map":
        return wanted.keys() == found.keys() and all(
            same(it, found[key], kind.valueType, result) for key, it in wanted.items()
        )
    if name in ("double", "float"):
        tolerance = 1e-9 if name == "double" else 1e-7
        return math.isclose(wanted, found, rel_tol=tolerance, abs_tol=1e-12) or math.isnan(wanted) and math.isnan(found)
    return bool(wanted == (found.astimezone() if name == "timestamp" else found))


def is_place(known: str, place: str) -> bool:
    """A path that starts with a dot is one below the project's folder, wherever that is now."""
    known, place = known.lower(), place.lower().rstrip("/")
    return place == known or bool(re.match(r"(file:/*)?\./", known)) and place.endswith(known.split(".", 1)[1])


def with_fixed_clock(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    for names, value in (
        (r"(current_timestamp|now)\s*\(\)|current_timestamp\b", f"timestamp'{NOW}'"),
        (r"(current_date|curdate)\s*\(\)|current_date\b", f"date'{NOW.date()}'"),
        (r"localtimestamp\s*\(\)", f"timestamp_ntz'{NOW}'"),
        (r"unix_timestamp\s*\(\)", f"unix_timestamp(timestamp'{NOW}')"),
    ):
        text = re.sub(rf"(?i)(?<![\w`.])(?<!as )(?:{names})", value, text)
    return text


class Stage:
    """A reader, a writer or a stream, of whose settings only the place and the mode count."""

    def __init__(self, run: Run, frame: Any = None) -> None:
        self.run, self.frame, self.places, self.own_schema, self.batch = run, frame, [], None, None  # type: ignore[var-annotated]
        self.overwrites = False

    def __getattr__(self, method: str) -> Any:
        def call(*args: Any, **named: Any) -> Any:
            named.update([args[:2]] if method == "option" else [])
            self.places += [
                named[key] for key in ("path", "name", "table", "dbtable", "query", "subscribe") if key in named
            ]
            self.own_schema = args[0] if method == "schema" else named.get("schema", self.own_schema)
            self.batch = args[0] if method == "foreachBatch" else self.batch
            # The mode is the second argument of `parquet` and the third of `save`, but a flag of `insertInto`.
            modes = [*args[method != "mode" :], *(named.get(it) for it in ("mode", "saveMode", "overwrite"))]
            if method not in ("option", "partitionBy", "bucketBy", "sortBy"):
                self.overwrites |= any(it is True or str(it).lower() == "overwrite" for it in modes)
            self.overwrites |= method in ("replace", "createOrReplace", "overwrite", "overwritePartitions")
            if method == "format":
                self.places[:0] = [it.lower() for it in args]
            ends = "load csv json parquet orc text table jdbc save saveAsTable insertInto start toTable create replace createOrReplace append overwrite overwritePartitions"
            if method not in ends.split():
                return self
            self.places += args[1:2] if method == "jdbc" else args[:1]
            place = self.places[-1] if self.places else ""
            place = str(place[0] if isinstance(place, list) else place).rstrip("/")
            if self.frame is None:
                return self.run.read(place, self.own_schema)
            if self.batch:
                self.batch(self.frame, 0)
            else:
                self.run.write(place, self.frame, self.overwrites)
            return self

        return call


class Run:
    """One run of the job."""

    def __init__(self, spark: Any, inputs: dict[str, list[dict[str, Any]]]) -> None:
        self.spark, self.frames, self.written = spark, {}, {}  # type: ignore[var-annotated]
        self.tables: set[str] = set()
        self.declared: dict[str, list[tuple[str, str]]] = {}
        self.given: list[tuple[str, str, Any, list[Any]]] = []
        self.real_sql, self.real_collect = spark.sql, type(spark.range(0)).collect
        for name, rows in inputs.items():
            kind = spark.createDataFrame([], INPUTS[name][1]).schema
            self.frames[name] = spark.createDataFrame([typed(it, kind) for it in rows], kind).coalesce(1)
            self.name_table(INPUTS[name][0], self.frames[name])

    def name_table(self, place: str, frame: Any) -> None:
        """A view has no database, so it takes the last part of the name."""
        if re.fullmatch(r"[\w. ]+", place):
            frame.createOrReplaceTempView(f"`{place.split('.')[-1]}`")
            self.tables.add(place)

    def give(self, how: str, frame: Any, place: str = "") -> list[Any]:
        rows: list[Any] = self.real_collect(frame)
        if frame.columns:
            self.given.append((how, place, frame.schema, rows))
        return rows

    def write(self, place: str, frame: Any, overwrites: bool = False) -> None:
        self.give("overwritten" if overwrites else "written", frame, place)
        inputs = (rows for name, rows in self.frames.items() if is_place(INPUTS[name][0], place))
        old = None if overwrites else self.written.get(place.lower(), next(inputs, None))
        # Rows that do not fit the old ones matter only to a job that reads them back, for which natsym writes no test.
        with contextlib.suppress(pyspark.errors.AnalysisException):
            if old is not None:
                is_named = {it.lower() for it in old.columns} & {it.lower() for it in frame.columns}
                by_position = not is_named and len(old.columns) == len(frame.columns)
                frame = old.union(frame) if by_position else old.unionByName(frame, allowMissingColumns=True)
            self.written[place.lower()] = frame
            self.name_table(place, frame)

    def read(self, place: str, schema: Any = None) -> Any:
        if place.lower() in self.written:
            return self.written[place.lower()]
        names = [it for it in self.frames if is_place(INPUTS[it][0], place)]
        if not names:
            assert place.isidentifier(), f"the test has no rows for {place}"
            return self.real_sql(f"SELECT * FROM {place}")
        frame = self.frames[names[0]]
        if schema is not None:
            known = {it.lower() for it in frame.columns}
            column = lambda name: frame[f"`{name}`"] if name.lower() in known else pyspark.sql.functions.lit(None)
            frame = frame.select(
                [
                    column(it.name).cast(it.dataType).alias(it.name)
                    for it in self.spark.createDataFrame([], schema).schema
                ]
            )
        return frame

    def sql(self, text: str, *args: Any, **named: Any) -> Any:
        """Tables become views, and a statement that would write gives its rows instead."""
        bare, text = re.sub(r"(?s)--[^\n]*|/\*.*?\*/", "", text), with_fixed_clock(text)
        found = re.search(r"(?is)\b(?:into|overwrite|table|view)\s+(?:table\s+|if\s+not\s+exists\s+)*([\w.`]+)", bare)
        place = found[1].replace("`", "").lower() if found else "result"
        for at, (whole, kind, path) in enumerate(re.findall(r"\b((\w+)\.`([^`]*/[^`]*)`)", text)):
            self.read(f"{kind}.{path}").createOrReplaceTempView(f"natsym_file_{at}")
            text = text.replace(whole, f"natsym_file_{at}")
        for *folders, name in (it.split(".") for it in self.tables if "." in it):
            text = re.sub(r"(?i)(?<![\w.])`?" + r"`?\.`?".join([*folders, name]) + r"\b`?", name, text)
        plan = self.spark._jsparkSession.sessionState().sqlParser().parsePlan(text)
        statement = plan.child() if plan.nodeName() == "UnresolvedWith" else plan
        kind = statement.nodeName()
        if kind in ("CreateTable", "ReplaceTable"):
            self.declared[place] = [(it.name(), it.dataType().sql()) for it in statement.tableSchema().fields()]
        elif kind == "CreateTempViewUsing":
            self.name_table(place, self.read(statement.options().apply("path")))
        elif re.fullmatch("InsertInto.*|.*TableAsSelect|CreateView", kind) and kind != "CacheTableAsSelect":
            query = statement.query() if kind != "InsertIntoDir" else statement.child()
            query = (
                query
                if statement is plan
                else plan.copy(query, *([plan.cteRelations()] + [False] * (plan.productArity() - 2)))
            )
            package = self.spark._jvm.org.apache.spark.sql
            datasets = package.Dataset if self.spark.version < "4" else package.classic.Dataset
            frame = pyspark.sql.DataFrame(datasets.ofRows(self.spark._jsparkSession, query), self.spark)
            frame = self.inserted(frame, statement, place) if kind == "InsertIntoStatement" else frame
            if kind == "CreateView":
                self.name_table(place, frame)
            else:
                overwrites = statement.overwrite() if kind.startswith("Insert") else kind.startswith("Replace")
                self.write(place, frame, overwrites)
        elif not re.match(
            "Create(?!ViewCommand)|Drop|Alter|Set(Catalog|Table|Namespace)|Replace|Merge|Update|Delete|Repair|Refresh|Analyze|Truncate|Cache(?!TableAs)|Uncache|Add|Load|Show|Describe",
            kind,
        ):
            return self.real_sql(text, *args, **named)
        return self.real_sql("SELECT 1 LIMIT 0").select()

    def inserted(self, frame: Any, insert: Any, place: str) -> Any:
        """The rows with their static partitions, and with the table's names and types if it is declared."""
        spec, table = (
            insert.partitionSpec(),
            {name.lower(): (name, kind) for name, kind in self.declared.get(place, [])},
        )
        fixed = sorted(it for it in spec.keys().mkString("\n").splitlines() if spec.apply(it).isDefined())
        own = [name for key, (name, _) in table.items() if key not in map(str.lower, fixed)]
        names = insert.userSpecifiedCols().mkString("\n").splitlines() or own
        frame = frame.toDF(*names) if len(names) == len(frame.columns) else frame
        for name in fixed:
            frame = frame.withColumn(name, pyspark.sql.functions.lit(spec.apply(name).get()))
        for name, kind in [table[it.lower()] for it in frame.columns if it.lower() in table]:
            frame = frame.withColumn(name, frame[name].cast(re.sub(r"(VAR)?CHAR\(\d+\)", "STRING", kind)))
        return frame

    def stand_in(self, patch: Any) -> None:
        session, frame, functions = pyspark.sql.SparkSession, type(self.spark.range(0)), pyspark.sql.functions
        for name in ("read", "readStream"):
            patch.setattr(session, name, property(lambda _: Stage(self)))
        for name in ("write", "writeStream"):
            patch.setattr(frame, name, property(lambda it: Stage(self, it)))
        patch.setattr(frame, "writeTo", lambda it, table: Stage(self, it).option("table", table))
        patch.setattr(frame, "show", lambda it, *_, **__: self.give("shown", it))
        patch.setattr(frame, "display", frame.show, raising=False)
        patch.setattr("builtins.input", lambda *_: "")
        patch.setattr(frame, "collect", lambda it: self.give("collected", it))
        patch.setattr(frame, "count", lambda it: self.give("counted", it.groupBy().count())[0][0])
        for name in ("foreach", "foreachPartition"):
            patch.setattr(frame, name, lambda it, _: self.give("written", it))
        patch.setattr(session, "table", lambda _, name: self.read(name))
        patch.setattr(session, "sql", lambda _, *args, **named: self.sql(*args, **named))
        patch.setattr(session, "streams", property(lambda _: Stage(self)))
        patch.setattr(session, "stop", lambda _: None)
        patch.setattr(pyspark.SparkContext, "stop", lambda _: None)
        patch.setattr(
            pyspark.SparkContext, "textFile", lambda _, path, *__: self.read(path).dropna().rdd.map(lambda it: it[0])
        )
        patch.setattr(
            pyspark.RDD,
            "saveAsTextFile",
            lambda it, path, *_: self.write(path, self.spark.createDataFrame(it.map(str), "string")),
        )
        for owner, name in ((functions, "expr"), (frame, "selectExpr"), (frame, "filter"), (frame, "where")):
            real = getattr(owner, name)
            patch.setattr(owner, name, lambda *args, real=real, **named: real(*map(with_fixed_clock, args), **named))
        for name in ("current_timestamp", "now", "current_date", "curdate", "localtimestamp", "unix_timestamp"):
            real, fixed = getattr(functions, name), functions.expr(f"{name}()")
            patch.setattr(
                functions,
                name,
                lambda *args, real=real, fixed=fixed, **named: real(*args, **named) if args or named else fixed,
            )
        with contextlib.suppress(ImportError):
            patch.setattr("pyspark.ml.util.JavaMLWriter.save", lambda *_: None)
        patch.setattr("builtins.__import__", import_with_fixed_clock())

    def start(self, patch: Any) -> None:
        job = (pathlib.Path(__file__).parent / JOB).resolve()
        if job.suffix.lower() != ".py":
            values = dict(it.split("=", 1) for it in ARGS)
            text = job.read_text(json.detect_encoding(job.read_bytes()))
            text = re.sub(r"\$\{(?:\w+:)?(.*?)\}", lambda it: values.get(it[1], it[0]), text)
            pieces = re.findall(
                r"""(?s)(?:--[^\n]*|/\*.*?\*/|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|[^;])+""", text
            )
            for statement in (it for it in pieces if re.sub(r"(?s)--[^\n]*|/\*.*?\*/", "", it).strip()):
                frame = self.sql(statement)
                if "Command" not in frame._jdf.queryExecution().analyzed().nodeName():
                    self.give("returned", frame)
            return
        patch.setattr(sys, "path", [*import_folders(str(job), os.getcwd()), *sys.path])
        patch.setattr(sys, "argv", [str(job), *([] if ENTRY else ARGS)])
        given = {"spark": self.spark, "sc": self.spark.sparkContext, "display": lambda it: it.show()}
        try:
            found = runpy.run_path(str(job), given, "job" if ENTRY else "__main__")
        except SystemExit as ending:
            if ending.code:
                raise
        if ENTRY:
            for key, frame in frames_in(call_entry(found, ENTRY, self.spark, self.frames.__getitem__, ARGS)):
                self.give("returned", frame, key)


def compare(spark: Any, result: Result, place: str, schema: Any, found: list[Any]) -> None:
    kind = spark.createDataFrame([], result.schema).schema
    assert is_place(result.target, place), f"the job gives `{result.name}` to {place}, and not to {result.target}"
    # A column that the job does not name has its expression's text, in which the clock is spelt otherwise.
    is_named = ["(" not in field.name for field in kind]
    heading = lambda fields: [
        (it.name if named else "", it.dataType.simpleString()) for it, named in zip(fields, is_named)
    ]
    assert (len(schema), heading(schema)) == (len(kind), heading(kind)), f"the columns of `{result.name}` differ"
    closed = lambda row: tuple(None if at in result.open_columns else it for at, it in enumerate(row))
    wanted, found = [closed(typed(it, kind)) for it in result.rows], [closed(it) for it in found]
    if result.ordered:
        agrees = len(wanted) == len(found) and all(same(a, b, kind, result) for a, b in zip(wanted, found))
    else:
        agrees = pair_off(wanted, found, kind, result)
    assert agrees or result.open_count, f"`{result.name}` has the rows {found}, and not {wanted}"


def views(spark: Any) -> set[str]:
    return set(spark._jsparkSession.sessionState().catalog().getTempViewNames().mkString("\n").splitlines())


def check(spark: Any, inputs: dict[str, list[dict[str, Any]]], results: list[Result], throws: str = "") -> None:
    settings = {
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.ansi.enabled": spark.conf.get("spark.sql.ansi.enabled"),
    }
    before, modules, known_views = {key: spark.conf.get(key) for key in settings}, set(sys.modules), views(spark)
    try:
        for key, value in settings.items():
            spark.conf.set(key, value)
        run = Run(spark, inputs)
        with pytest.MonkeyPatch.context() as patch:
            run.stand_in(patch)
            if throws:
                with pytest.raises(BaseException) as caught:
                    run.start(patch)
                assert throws in f"{caught.typename} {caught.value}"
            else:
                run.start(patch)
        assert [it[0] for it in run.given] == [it.how for it in results], "the job has other results"
        for result, (_, place, schema, found) in zip(results, run.given):
            compare(spark, result, place, schema, found)
    finally:
        for key, value in before.items():
            spark.conf.set(key, value)
        for name in views(spark) - known_views:
            spark.catalog.dropTempView(name)
        # The job's own modules may hold this run's rows.
        for name in set(sys.modules) - modules:
            if is_jobs_own(getattr(sys.modules[name], "__file__", None)):
                del sys.modules[name]

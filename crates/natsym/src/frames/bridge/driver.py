"""Runs a PySpark job for `Server.scala`, which sends it a line of JSON for each request."""

from __future__ import annotations  # noqa: I001

import argparse
import base64
import builtins
import functools
import io
import json
import os
import pathlib
import pickle
import re
import runpy
import sys
import traceback
import types
from collections.abc import Callable
from typing import Any

import pyspark
import pyspark.sql
from natsym_shared import call_entry, frames_in, import_folders, import_with_fixed_clock, is_jobs_own

SCRATCH = os.getcwd()
DATA = re.compile(r"(?i)\.(csv|tsv|jsonl|ndjson|parquet|orc|avro|xlsx?|pkl|pickle|feather)(\.(gz|bz2|zip|xz))?$")
Json = dict[str, Any]
job: Json = {}
# The start of each real file that the job's own code has read.
opened: dict[str, str] = {}


def bridge() -> Any:
    return pyspark.SparkContext._jvm.org.apache.spark.sql.natsym


@functools.cache
def hooks() -> Any:
    return bridge().Hooks


def job_line() -> int:
    """The line of the job's file that is running, or 0."""
    frame: types.FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename != job["path"]:
        frame = frame.f_back
    return frame.f_lineno if frame else 0


def is_outside(name: Any) -> bool:
    if isinstance(name, int):
        return False
    path = os.path.realpath(os.fsdecode(name))
    return path != os.devnull and os.path.commonpath([path, SCRATCH]) != SCRATCH


def guard(event: str, args: tuple[Any, ...]) -> None:
    """Keeps the job's own code in its scratch folder, even where the kernel does not."""
    changes = event in ("os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.truncate")
    if changes or event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR):
        for name in filter(is_outside, args[: 2 if event == "os.rename" else 1]):
            raise PermissionError(f"natsym does not let a job change {name}")
    # Rows that pandas has read would end up in the expected results.
    if event == "open" and DATA.search(str(args[0])) and is_outside(args[0]) and "site-packages" not in str(args[0]):
        raise PermissionError(f"natsym does not let a job read real data, such as {args[0]}")
    if event == "socket.connect" and args[1][0] not in ("127.0.0.1", "::1", "localhost", "/"):
        raise PermissionError(f"natsym does not let a job reach {args[1][0]}")
    if event in ("subprocess.Popen", "os.system") and job_line():
        raise PermissionError("natsym does not let a job run a program")


class NeedsArguments(BaseException):
    """The job's parser wants arguments, and these would do."""


def refuse_arguments(parser: argparse.ArgumentParser, message: str) -> None:
    made_up: list[str] = []
    for action in parser._actions:
        if action.required:
            is_number = action.type in (int, float)
            value = next(iter(action.choices)) if action.choices else "1" if is_number else action.dest
            made_up += [*action.option_strings[-1:], str(value)]
    raise NeedsArguments(message, made_up)


def is_called_by_job() -> bool:
    path = sys._getframe(2).f_code.co_filename
    return path.startswith(job["root"]) and "site-packages" not in path


class Columns(list[str]):
    """A job that asks whether an input has a column does something with it, so it should."""

    frame: Any = None

    def __contains__(self, name: object) -> bool:
        if job["export"] and isinstance(name, str) and is_called_by_job():
            bridge().Missing.name(self.frame._jdf, name)
        return super().__contains__(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def near_job(file: Any) -> Any:
    """A job finds its settings where it would if the user had started it."""
    if not isinstance(file, (str, os.PathLike)):
        return file
    places = (os.path.join(it, file) for it in ("", job["directory"], os.path.dirname(job["path"])))
    return next((it for it in places if os.access(it, os.F_OK) and not os.path.isdir(it)), file)


def test_near_job(test: Callable[[Any], bool], path: Any) -> bool:
    return test(near_job(path) if job_line() else path)


def without_real_rows(create: Callable[..., Any]) -> Callable[..., Any]:
    """Rows that a job makes from a file of its own would be copied into the expected results."""

    def guarded(self: Any, data: Any = None, *args: Any, **named: Any) -> Any:
        rows = data.values.tolist() if hasattr(data, "iloc") else data
        values = set(re.findall(r"'([^']{4,})'(?!:)", repr(rows))) if opened else set()
        source = pathlib.Path(job["path"]).read_text(errors="replace")
        for path, text in opened.items():
            if any(it in text and it not in source for it in values):
                raise PermissionError(f"the tests would hold rows of {path}; read it with `spark.read`")
        return create(self, data, *args, **named)

    return guarded


def adapt() -> None:
    """Lets a job start and stop Spark as it likes, and tells the JVM of lines and columns."""
    context = pyspark.SparkContext
    frame = type(pyspark.sql.SparkSession.builder.getOrCreate().range(0))
    start, create, attribute = context.__init__, frame.__init__, frame.__getattr__
    real_open, real_mkdir = builtins.open, os.mkdir

    def start_or_share(self: Any, *args: Any, **named: Any) -> None:
        active = context._active_spark_context
        if active:
            self.__dict__ = active.__dict__
            settings = [pair for it in (*args, *named.values()) if hasattr(it, "getAll") for pair in it.getAll()]
            own = pyspark.sql.SparkSession.getActiveSession().conf
            for key, value in (it for it in settings if own.isModifiable(it[0])):
                own.set(key, value)
        else:
            start(self, *args, **named)

    def create_at_line(self: Any, *args: Any, **named: Any) -> None:
        create(self, *args, **named)
        if job.get("export"):
            hooks().mark(hooks().analysed(self._jdf), job_line())

    def column(self: Any, name: str) -> Any:
        return self[name] if is_called_by_job() and name[0] != "_" else attribute(self, name)

    def columns(self: Any) -> Columns:
        names = Columns(self.schema.names)
        names.frame = self
        return names

    def open_for_job(file: Any, mode: str = "r", *args: Any, **named: Any) -> Any:
        """What a job's own code writes, such as a log, goes to scratch."""
        if isinstance(file, (str, os.PathLike)) and "r" not in mode and file != os.devnull:
            file = os.path.join(SCRATCH, "elsewhere", os.path.basename(file)) if is_outside(file) else file
            os.makedirs(os.path.dirname(os.path.abspath(file)), exist_ok=True)
        if "r" in mode:
            file = near_job(file)
            if is_outside(file) and is_jobs_own(str(file)) and not str(file).endswith(".py") and job_line():
                with real_open(file, errors="replace") as real:
                    opened[str(file)] = real.read(1 << 20)
        return real_open(file, mode, *args, **named)

    def make_folder(path: Any, *args: Any, **named: Any) -> None:
        """Nothing is written to a folder that the job prepares for its results."""
        if not is_outside(path):
            real_mkdir(path, *args, **named)

    context.__init__ = start_or_share
    context.stop = context.addPyFile = context.setLogLevel = lambda *_: None
    session = pyspark.sql.SparkSession
    session.stop, session.createDataFrame = lambda _: None, without_real_rows(session.createDataFrame)
    context.parallelize = without_real_rows(context.parallelize)
    frame.__init__, frame.__getattr__ = create_at_line, column
    frame.columns, frame.display = property(columns), frame.show
    # A job may wait for Enter, to keep Spark's web page open.
    builtins.input = lambda *_: ""
    frame.foreach = frame.foreachPartition = lambda it, _: hooks().forEach(it._jdf)
    builtins.open = io.open = open_for_job
    os.mkdir = make_folder
    for name in ("exists", "isfile"):
        setattr(os.path, name, functools.partial(test_near_job, getattr(os.path, name)))
    argparse.ArgumentParser.error = refuse_arguments  # type: ignore[assignment]
    builtins.__import__ = import_with_fixed_clock()
    sys.addaudithook(guard)


def run(request: Json) -> Json:
    is_first = not job
    job.update(request["job"], export=request["export"])
    if is_first:
        adapt()
    spark = pyspark.sql.SparkSession.builder.getOrCreate()
    bridge().Server.freshSession()
    # The job's own modules may hold rows of the last run.
    for name, module in list(sys.modules.items()):
        path = vars(module).get("__file__") or "" if module else ""
        if path.startswith(job["root"] + os.sep) and "site-packages" not in path and not path.startswith(SCRATCH):
            del sys.modules[name]
    sys.path[:] = dict.fromkeys([*import_folders(job["path"], job["root"]), *sys.path])
    os.chdir(SCRATCH)
    sys.argv = [job["path"], *([] if job["entry"] else request["args"])]
    # A shell or a notebook has these from the start.
    given = {"spark": spark, "sc": spark.sparkContext, "display": lambda it: it.show()}
    try:
        found = runpy.run_path(job["path"], given, "job" if job["entry"] else "__main__")
    except SystemExit as ending:
        if ending.code:
            raise
        return {}
    if job["entry"]:

        def parameter(name: str) -> Any:
            return pyspark.sql.DataFrame(bridge().Server.parameter(name), spark)

        for key, result in frames_in(call_entry(found, job["entry"], spark, parameter, request["args"])):
            bridge().Server.returned(result._jdf, key)
    return {}


@functools.cache
def function(text: str) -> tuple[Callable[..., Any], Any]:
    return pickle.loads(base64.b64decode(text))  # type: ignore[no-any-return]


def call(request: Json) -> Json:
    work, result_type = function(request["function"])
    fields = pyspark.sql.types.StructType.fromJson(json.loads(request["types"])).fields
    values = pickle.loads(base64.b64decode(request["args"]))
    args = [field.dataType.fromInternal(value) for field, value in zip(fields, values)]
    if request["is_pandas"]:
        series = __import__("pandas").Series
        value = work(*(series([it]) for it in args)).tolist()[0]
    else:
        value = work(*args)
    return {"value": base64.b64encode(pickle.dumps(result_type.toInternal(value), 2)).decode()}


def constants(request: Json) -> Json:
    code = getattr(function(request["function"])[0], "__code__", None)
    found = [
        it for one in (code.co_consts if code else ()) for it in (one if isinstance(one, (tuple, frozenset)) else [one])
    ]
    return {"constants": sorted(str(it) for it in found if type(it) in (str, int, float) and len(str(it)) < 40)}


def described(fault: BaseException) -> Json:
    origin = getattr(fault, "_origin", None) or getattr(fault, "java_exception", None)
    lines = [it.lineno for it in traceback.extract_tb(fault.__traceback__) if it.filename == job["path"]]
    own = {"name": type(fault).__name__, "message": str(fault).strip().split("\n")[0][:400]}
    if isinstance(fault, NeedsArguments):
        own = {"name": "SystemExit", "message": fault.args[0], "args": fault.args[1]}
    report = json.loads(bridge().Server.described(origin).toString()) if origin else own
    return {**report, "line": lines[-1] if lines else getattr(fault, "lineno", None)}


def main() -> None:
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for line in requests:
        request = json.loads(line)
        try:
            reply = {"run": run, "call": call, "constants": constants}[request["do"]](request)
        except BaseException as fault:  # noqa: BLE001
            reply = {"error": described(fault)}
        print(json.dumps(reply), file=replies, flush=True)
    os._exit(0)


main()

"""Which format a source is in, told from its content.

A format is a line here and a module with `read(source, options) -> Imported`. Only the module that reads the
source is imported.
"""

import re
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from perfx.core.errors import PerfxError, did_you_mean
from perfx.readers.source import Imported, Options, Source


class Format(NamedTuple):
    name: str
    module: str
    recognises: Callable[[Source], bool]
    corrects: bool = True
    """Whether its reader applies the user's corrections."""
    whole_experiment: bool = False
    """Whether a source is an experiment with a name and UIDs of its own."""

    def read(self, source: Source, options: Options) -> Imported:
        imported: Imported = import_module(f"perfx.readers.{self.module}").read(source, options)
        return imported


def _lines(*patterns: str) -> Callable[[Source], bool]:
    """Recognise text in whose head each pattern starts a line."""
    return lambda source: all(
        re.search(f"^[ \t]{{0,99}}(?:{p})", source.head, re.MULTILINE) for p in patterns
    )


def _columns(*headings: str) -> Callable[[Source], bool]:
    """Recognise CSV that begins with these columns, however it is separated and quoted."""
    return _lines(" *[,;\t] *".join(f'"?(?:{heading})"?' for heading in headings))


def _json(opening: str, *keys: str) -> Callable[[Source], bool]:
    """Recognise JSON by the keys in its head, so that a file which is cut short is still recognised."""
    return lambda source: (
        source.head.lstrip().startswith(opening)
        and all(re.search(rf'"(?:{key})"\s*:', source.head) for key in keys)
    )


def _is_bundle(source: Source) -> bool:
    return _json("{")(source) and bool(re.search(rb'"format"\s*:\s*"perfx-bundle"', source.data))


def _either(*tests: Callable[[Source], bool]) -> Callable[[Source], bool]:
    return lambda source: any(test(source) for test in tests)


def _is_go(source: Source) -> bool:
    """Results may come after any amount of other output."""
    if _json("{", "Action", "Package")(source):
        return b"/op" in source.data
    result = rb"(?:\A|\n|\xbf)Benchmark\S*[ \t]+\d+[ \t]+[0-9.]+[ \t]+[^\s\d]"
    return _lines("goos: ", "goarch: ")(source) or (
        b"Benchmark" in source.data and bool(re.search(result, source.data))
    )


# A value, a unit, an event, its running time and that time's share; or a value and a common event.
_PERF_COUNT = (
    r"\A(?:#.*\n|\n)*[^A-Za-z\n]{0,40}\d([,;|\t])[A-Za-z]{0,9}\1[A-Za-z].{0,200}\1\d+\1\d+[.,]\d\d\b"
    r"|.{0,60}[\d>]([,;|\t ])(?:msec|ns)?\2(?:task-clock|duration_time|(?:cpu_core/)?(?:cycles|instructions))"
    r".{0,30}\2\d+\2\d+[.,]\d\d\b"
)
_EXPORT_HEADER = r"\Auid,status,host,(?:.*,)?([^,\n]{1,200})_spread,\1_n[,\n]"
BUNDLE = Format("bundle", "bundle", _is_bundle, corrects=False, whole_experiment=True)
ARFF = Format("arff", "tools.arff", _lines(r"(?i:@relation|@attribute)\s"))
OPENML = Format(
    "openml",
    "tools.openml.description",
    _either(_json("{", "data_set_description"), _json("{", "data_id", "name", "licence|qualities")),
)
TABLE = Format("table", "tabular", lambda source: True)
FORMATS = (
    BUNDLE,
    Format("perfx-csv", "tabular.exported", _lines(_EXPORT_HEADER)),
    OPENML,
    Format(
        "ck",
        "ck.entry",
        _either(lambda source: bool(source.members), _json("{", "characteristics_list")),
        whole_experiment=True,
    ),
    Format(
        "jmh",
        "tools.jmh",
        _either(
            _json("[", "primaryMetric"),
            _columns("Benchmark", "Mode", "Threads", "Samples", "Score"),
            lambda source: bool(re.search(rb" Mode +Cnt +Score +Error +Units", source.data)),
        ),
    ),
    Format("kernel-tuner", "tools.kernel_tuner", _json("{", "tune_params_keys")),
    Format("t4", "tools.t4", _json("{", "results", "configuration", "invalidity|measurements")),
    Format(
        "hyperfine",
        "tools.hyperfine",
        _either(
            _json("{", "results", "command", "mean|times|time_wall_clock"),
            _columns("command", "mean", "stddev", "median|user", "user|system"),
        ),
    ),
    Format("pytest-benchmark", "tools.pytest_benchmark", _json("{", "benchmarks", "machine_info|fullname")),
    Format(
        "google-benchmark",
        "tools.google_benchmark",
        _either(
            _json("{", "benchmarks", "real_time|num_cpus"),
            _columns("name", "iterations", "real_time", "cpu_time"),
            _lines(r"Benchmark +Time +CPU +Iterations"),
        ),
    ),
    Format("pyperf", "tools.pyperf", _json("{", "benchmarks", "runs", "values|samples|warmups")),
    Format(
        "extrap",
        "tools.extrap",
        _either(
            _json("{", "callpaths|coordinate_id|parameter_value_pairs"),
            _json("{", "measurements", "point", "values"),
            _lines(r'\{(?=.*"param(eter)?s"\s*:\s*\{).*"value"\s*:'),
            _lines(r"(?i:PARAMETER)[ \t]", r"(?i:POINTS)[ \t(]"),
        ),
    ),
    ARFF,
    Format("ck-page", "ck.page", _lines(r"#\s.*(Execution time|Point UID)", r"\d+\s.*\s[0-9a-f]{16}\b")),
    Format("mummi", "tools.mummi", _lines(r"(Train\s+)?application_name\s+system_name\s")),
    Format("spec-rsf", "spec.raw", _lines(r"spec\.\w+\.\w+:")),
    Format("spec-csv", "spec.comma_separated", _lines(r'"?Benchmark"?[,;\t].*Base Run Time.*Base Status')),
    Format(
        "spec-txt", "spec.text", _lines(r"Benchmarks? .*(Run Time|Ratio|Rate)", r"-{3,} +-{3,}", r"\d{3}\.\w")
    ),
    Format("spec-page", "spec.page", _lines(r"[^,\n]*Seconds\s*[|\t]\s*Ratio", r"\|? ?\d{3}\.\w")),
    Format("go", "tools.go_bench", _is_go),
    Format("perf-stat", "tools.perf_stat", _either(_lines("# started on "), _lines(_PERF_COUNT))),
    TABLE,
)


def recognise(source: Source) -> Format:
    return next(format for format in FORMATS if format.recognises(source))


def named(name: str) -> Format:
    known = {format.name: format for format in FORMATS}
    if name.lower() not in known:
        raise PerfxError(f"There is no format {name}. {did_you_mean(name, known)}")
    return known[name.lower()]

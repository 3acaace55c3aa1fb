"""Which format a source is in, told from its content.

A format is a line here and a module with `read(source, options) -> Imported`. Only the module that reads the
source is imported. Other packages' readers are looked for only where no format here fits.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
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
    reader: Callable[[Source, Options], Imported] | None = None
    """What reads it, if that is no module's `read`."""
    warnings: tuple[str, ...] = ()
    """What went wrong while the format was told."""

    def read(self, source: Source, options: Options) -> Imported:
        reader = self.reader or import_module(f"perfx.readers.{self.module}").read
        try:
            imported = reader(source, options)
        except PerfxError as error:
            if self.warnings:
                raise PerfxError(" ".join([str(error), *self.warnings])) from error
            raise
        return replace(imported, messages=(*imported.messages, *self.warnings))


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


def _log(word: bytes, pattern: bytes = b"") -> Callable[[Source], bool]:
    """Recognise output that may follow a long build. The word is quicker to find than the pattern."""

    def recognises(source: Source) -> bool:
        if source.data.find(word, 0, _LOG_BYTES) < 0:
            return False
        return bool(re.search(pattern, re.sub(rb"\x1b\[[0-9;]*m", b"", source.data[:_LOG_BYTES])))

    return recognises


def _is_bundle(source: Source) -> bool:
    return _json("{")(source) and bool(re.search(rb'"format"\s*:\s*"perfx-bundle"', source.data))


def _either(*tests: Callable[[Source], bool]) -> Callable[[Source], bool]:
    return lambda source: any(test(source) for test in tests)


def _is_custom_list(source: Source) -> bool:
    """The action's JSON has these keys alone. Records with any other are a table."""
    keys = set(re.findall(r'(?<!\\)"(\w+)"\s*:', source.head)) if _json("[", "unit")(source) else set()
    return {"name", "unit", "value"} <= keys <= {"name", "unit", "value", "range", "extra"}


def _is_bencher(source: Source) -> bool:
    number = r'\s*"(?:lower_|upper_)?value"\s*:\s*[-+.\w]+\s*'
    name = r'\s*"(?:[^"\\]|\\.)*"\s*:\s*'
    return bool(re.match(rf"\s*\{{{name}\{{{name}\{{{number}(?:,{number})*\}}", source.head))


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
_LOG_BYTES = 2**23
_PLAIN_TABLE = r"(?i)\.([ct]sv|xlsx)(\.\w{2,3})?$"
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
        "criterion",
        "tools.criterion",
        _either(
            _columns("group", "function", "value", "throughput_num|sample_time_nanos|sample_measured_value"),
            _log(b'"benchmark-complete"', rb'"measured_values"'),
            _log(b"time:   [", rb"time: +\[[\d.]+ \S+ [\d.]+ \S+ [\d.]+ \S+\]"),
            _log(b": Warming up for ", rb"Benchmarking .{1,200}: Warming up for \d"),
        ),
    ),
    Format(
        "libtest",
        "tools.cargo_bench",
        _either(
            _log(b"/iter (+/-", rb"bench: +[\d,.]+ \S+/iter \(\+/-"),
            _log(b'"deviation"', rb'\{ *"type": *"bench"'),
        ),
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
    Format(
        "benchmarkdotnet",
        "tools.benchmarkdotnet",
        _either(
            _json("{", "HostEnvironmentInfo", "Benchmarks"),
            _lines(r'\A.{0,60}Method"?[,;\t].{0,60}Job"?[,;\t].*AnalyzeLaunchVariance'),
            _log(b" Mean |", rb" Method +\|.{0,999} Mean \| +(Error|StdErr|StdDev) \|"),
        ),
    ),
    Format(
        "catch2",
        "tools.catch2",
        _either(
            _lines("<Catch(2TestRun)? "), _log(b"benchmark name  ", rb"benchmark name +samples +iterations")
        ),
    ),
    Format("vitest", "tools.vitest", _json("{", "files", "filepath", "groups")),
    Format(
        "asv", "tools.asv", _json("{", "commit_hash|result_columns", "results", "params", "python|env_name")
    ),
    Format(
        "github-action-benchmark",
        "tools.github_action",
        _either(
            _lines(r"\Awindow\.BENCHMARK_DATA *="), _json("{", "entries", "benches", "tool"), _is_custom_list
        ),
    ),
    Format("bencher", "tools.bencher", _is_bencher),
    Format("nvbench", "tools.nvbench", _json("{", "devices", "nvbench|sm_version")),
    Format(
        "llama-bench",
        "tools.llama_bench",
        _either(
            _lines(r'.{0,9}"build_commit"', r'.*"avg_ts"'),
            _lines(r'"?build_commit"?,.*avg_ts'),
            _log(b" t/s |", rb"\| model +\|.{0,999} test +\| +t/s \|"),
        ),
    ),
    Format("optuna", "tools.optuna", _lines(r"\A(?=.*\bnumber\b)(?=.*\bvalue)(?=.*\bparams_\w)[^{\[]")),
    Format("phoronix", "tools.phoronix", _lines("<PhoronixTestSuite>")),
    Format(
        "reframe",
        "tools.reframe",
        _lines(r"\A(?:\w+[|,]){0,9}job_completion_time[|,]|[^|\n]{1,40}\|reframe \d.*\|jobid="),
    ),
    Format("osu", "tools.osu", _log(b"# OSU ", rb"# OSU .{1,99} (Test|Benchmark)")),
    Format("imb", "tools.imb", _log(b" #repetitions ", rb"# Benchmarking \w")),
    Format("nccl-tests", "tools.nccl", _log(b" busbw ", rb"# +size +count .{0,99}algbw +busbw")),
    Format("perf-stat-text", "tools.perf_stat_text", _log(b"Performance counter stats for ")),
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
    if source.folder_format:
        return named(source.folder_format)
    found = next(format for format in FORMATS if format.recognises(source))
    if found is not TABLE or re.search(_PLAIN_TABLE, source.name):
        return found
    warnings = []
    for format in _plugins():
        try:
            if format.recognises(source):
                return format
        except PerfxError as error:
            warnings.append(str(error))
    return TABLE._replace(warnings=tuple(warnings)) if warnings else TABLE


def named(name: str) -> Format:
    known = {format.name: format for format in FORMATS}
    if name.lower() not in known:
        known |= {format.name: format for format in _plugins() if format.name not in known}
    if name.lower() not in known:
        raise PerfxError(f"There is no format {name}. {did_you_mean(name, known)}")
    return known[name.lower()]


def by_pattern(pattern: str) -> Format:
    """The format of any log that a regular expression with named groups reads. The pattern is checked."""
    from perfx.readers.pattern import compiled, read

    compiled(pattern)
    return Format("pattern", "pattern", lambda source: True, reader=partial(read, pattern=pattern))


def _plugins() -> list[Format]:
    from perfx.readers.plugins import installed

    return [Format(plugin.name, "", plugin.recognises, reader=plugin.read) for plugin in installed()]

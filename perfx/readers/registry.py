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

import msgspec

from perfx.core.dataset import Dataset
from perfx.core.dimension import PER_ITERATION
from perfx.core.errors import PerfxError, did_you_mean
from perfx.readers.signs import (
    columns,
    either,
    is_bencher,
    is_bundle,
    is_custom_list,
    is_go,
    is_jmh_text,
    json,
    lines,
    log,
)
from perfx.readers.source import Imported, Options, Source

_TIMING_ITERATIONS = {"google-benchmark", "go", "pytest-benchmark", "criterion", "libtest", "jmh", "pyperf"}
_TIMING_ITERATIONS |= {"catch2", "benchmarkdotnet", "vitest", "asv", "nvbench", "osu", "imb", "nccl-tests"}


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
        if self.name in _TIMING_ITERATIONS:
            imported = replace(imported, dataset=_noted_per_iteration(imported.dataset))
        return replace(imported, messages=(*imported.messages, *self.warnings))


def _noted_per_iteration(dataset: Dataset) -> Dataset:
    dimensions = tuple(
        msgspec.structs.replace(each, note=f"{PER_ITERATION} {each.note}".strip())
        if each.name == "time"
        else each
        for each in dataset.experiment.dimensions
    )
    return dataset.with_experiment(dimensions=dimensions)


# A value, a unit, an event, its running time and that time's share; or a value and a common event.
_PERF_COUNT = (
    r"\A(?:#.*\n|\n)*[^A-Za-z\n]{0,40}\d([,;|\t])[A-Za-z]{0,9}\1[A-Za-z].{0,200}\1\d+\1\d+[.,]\d\d\b"
    r"|.{0,60}[\d>]([,;|\t ])(?:msec|ns)?\2(?:task-clock|duration_time|(?:cpu_core/)?(?:cycles|instructions))"
    r".{0,30}\2\d+\2\d+[.,]\d\d\b"
)
_PLAIN_TABLE = r"(?i)\.([ct]sv|xlsx)(\.\w{2,3})?$"
_EXPORT_HEADER = r"\Auid,status,host,(?:.*,)?([^,\n]{1,200})_spread,\1_n[,\n]"
BUNDLE = Format("bundle", "bundle", is_bundle, corrects=False, whole_experiment=True)
ARFF = Format("arff", "tools.arff", lines(r"(?i:@relation|@attribute)\s"))
OPENML = Format(
    "openml",
    "tools.openml.description",
    either(json("{", "data_set_description"), json("{", "data_id", "name", "licence|qualities")),
)
TABLE = Format("table", "tabular", lambda source: True)
_LOGS = (
    Format(
        "criterion",
        "tools.criterion",
        either(
            columns("group", "function", "value", "throughput_num|sample_time_nanos|sample_measured_value"),
            log(b'"benchmark-complete"', rb'"measured_values"'),
            log(b"time:   [", rb"time: +\[[\d.]+ \S+ [\d.]+ \S+ [\d.]+ \S+\]"),
            log(b": Warming up for ", rb"Benchmarking .{1,200}: Warming up for \d"),
        ),
    ),
    Format(
        "libtest",
        "tools.cargo_bench",
        either(
            log(b"/iter (+/-", rb"bench: +[\d,.]+ \S+/iter \(\+/-"),
            log(b'"deviation"', rb'\{ *"type": *"bench"'),
        ),
    ),
    Format(
        "catch2",
        "tools.catch2",
        either(
            lines("<Catch(2TestRun)? "), log(b"benchmark name  ", rb"benchmark name +samples +iterations")
        ),
    ),
    Format("osu", "tools.osu", log(b"# OSU ", rb"# OSU .{1,99} (Test|Benchmark)")),
    Format("imb", "tools.imb", log(b" #repetitions ", rb"# Benchmarking \w")),
    Format("nccl-tests", "tools.nccl", log(b" busbw ", rb"# +size +count .{0,99}algbw +busbw")),
    Format("perf-stat-text", "tools.perf_stat_text", log(b"Performance counter stats for ")),
)
"""Printed output, of which one file may hold several kinds."""
FORMATS = (
    BUNDLE,
    Format("perfx-csv", "tabular.exported", lines(_EXPORT_HEADER)),
    OPENML,
    Format(
        "ck",
        "ck.entry",
        either(lambda source: bool(source.members), json("{", "characteristics_list")),
        whole_experiment=True,
    ),
    Format(
        "jmh",
        "tools.jmh",
        either(
            json("[", "primaryMetric"),
            columns("Benchmark", "Mode", "Threads", "Samples", "Score"),
            is_jmh_text,
        ),
    ),
    Format(
        "benchmarkdotnet",
        "tools.benchmarkdotnet",
        either(
            json("{", "HostEnvironmentInfo", "Benchmarks"),
            lines(r'\A.{0,60}Method"?[,;\t].{0,60}Job"?[,;\t].*AnalyzeLaunchVariance'),
            log(b" Mean ", rb" Method +\|.{0,999} Mean +\| +(Error|StdErr|StdDev) +\|"),
        ),
    ),
    Format("vitest", "tools.vitest", json("{", "files", "filepath", "groups")),
    Format(
        "asv", "tools.asv", json("{", "commit_hash|result_columns", "results", "params", "python|env_name")
    ),
    Format(
        "github-action-benchmark",
        "tools.github_action",
        either(
            lines(r"\Awindow\.BENCHMARK_DATA *="), json("{", "entries", "benches", "tool"), is_custom_list
        ),
    ),
    Format("bencher", "tools.bencher", is_bencher),
    Format("nvbench", "tools.nvbench", json("{", "devices", "nvbench|sm_version")),
    Format(
        "llama-bench",
        "tools.llama_bench",
        either(
            lines(r'.{0,9}"build_commit": "', r'.*"avg_ts": \d'),
            lines(r'"?build_commit"?,.*avg_ts'),
            log(b" t/s |", rb"\| model +\|.{0,999} test +\| +t/s \|"),
        ),
    ),
    Format(
        "optuna",
        "tools.optuna",
        lines(r"(?=.*\bparams_\w)(?=.*\bnumber\b)(?=.*\bvalue)(?![^\n]*[{:(])[^\s|].*[,;\t]"),
    ),
    Format("phoronix", "tools.phoronix", lines("<PhoronixTestSuite>")),
    Format(
        "reframe",
        "tools.reframe",
        lines(r"\A(?=.*(_value|pvar)\b).*\bjob_completion_time[|,]|[^|\n]{1,40}\|reframe \d.*\|ref="),
    ),
    Format("kernel-tuner", "tools.kernel_tuner", json("{", "tune_params_keys")),
    Format("t4", "tools.t4", json("{", "results", "configuration", "invalidity|measurements")),
    Format(
        "hyperfine",
        "tools.hyperfine",
        either(
            json("{", "results", "command", "mean|times|time_wall_clock"),
            columns("command", "mean", "stddev", "median|user", "user|system"),
        ),
    ),
    Format("pytest-benchmark", "tools.pytest_benchmark", json("{", "benchmarks", "machine_info|fullname")),
    Format(
        "google-benchmark",
        "tools.google_benchmark",
        either(
            json("{", "benchmarks", "real_time|num_cpus"),
            columns("name", "iterations", "real_time", "cpu_time"),
            lines(r"Benchmark +Time +CPU +Iterations"),
        ),
    ),
    Format("pyperf", "tools.pyperf", json("{", "benchmarks", "runs", "values|samples|warmups")),
    Format(
        "extrap",
        "tools.extrap",
        either(
            json("{", "callpaths|coordinate_id|parameter_value_pairs"),
            json("{", "measurements", "point", "values"),
            lines(r'\{(?=.*"param(eter)?s"\s*:\s*\{).*"value"\s*:'),
            lines(r"(?i:PARAMETER)[ \t]", r"(?i:POINTS)[ \t(]"),
        ),
    ),
    ARFF,
    Format("ck-page", "ck.page", lines(r"#\s.*(Execution time|Point UID)", r"\d+\s.*\s[0-9a-f]{16}\b")),
    Format("mummi", "tools.mummi", lines(r"(Train\s+)?application_name\s+system_name\s")),
    Format("spec-rsf", "spec.raw", lines(r"spec\.\w+\.\w+:")),
    Format("spec-csv", "spec.comma_separated", lines(r'"?Benchmark"?[,;\t].*Base Run Time.*Base Status')),
    Format(
        "spec-txt", "spec.text", lines(r"Benchmarks? .*(Run Time|Ratio|Rate)", r"-{3,} +-{3,}", r"\d{3}\.\w")
    ),
    Format("spec-page", "spec.page", lines(r"[^,\n]*Seconds\s*[|\t]\s*Ratio", r"\|? ?\d{3}\.\w")),
    Format("go", "tools.go_bench", is_go),
    *_LOGS,
    Format("perf-stat", "tools.perf_stat", either(lines("# started on "), lines(_PERF_COUNT))),
    TABLE,
)


def recognise(source: Source) -> Format:
    if source.folder_format:
        return named(source.folder_format)
    found = next(format for format in FORMATS if format.recognises(source))
    if found in _LOGS or found.name in ("go", "google-benchmark", "jmh"):
        return _noting_other_logs(found, source)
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


def _noting_other_logs(found: Format, source: Source) -> Format:
    read_too = (found.name, "libtest") if found.name == "criterion" else (found.name,)
    others = [format.name for format in _LOGS if format.name not in read_too and format.recognises(source)]
    warnings = tuple(f"It also holds other results, which `--format {name}` reads." for name in others)
    return found._replace(warnings=warnings) if warnings else found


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

"""One SPEC result, whichever form it came in, and the experiment that it makes."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean, geometric_mean, median_low
from typing import Any, NamedTuple

from perfx.core.dimension import STANDARD_METRICS, Dimension
from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.core.records import Details, Environment, Run, Status
from perfx.core.units import format_number
from perfx.readers.results import Result, assemble
from perfx.readers.source import Imported, Options, Source
from perfx.readers.spec.suites import LANGUAGES, suite_of
from perfx.readers.values import as_number

BENCHMARK = r"\d{3}\.[A-Za-z0-9][\w+-]*"
SCORE_NAME = r"SPEC(?:hpc\S{0,4} )?[\w®™()]{1,40}"
TUNINGS = ("base", "peak")
_STATUSES: dict[str, Status] = {"S": "ok", "CE": "build-failed", "VE": "wrong-output", "TE": "timeout"}
_GIVEN = {"Copies": "copies", "Thr": "threads", "Rnk": "threads", "Ranks": "ranks", "Ref": "reference_time"}
_FACTS = {
    "cpu": ("CPU Name",),
    "accelerator": ("Accel Name", "Accel Model"),
    "os": ("Operating System", "OS"),
    "compiler": ("Compiler", "C Compiler"),
}
_DIMENSIONS = (
    Dimension("benchmark", "parameter"),
    Dimension("tuning", "parameter"),
    Dimension("flags", "parameter", label="Optimization flags"),
    STANDARD_METRICS["time"],
    Dimension(
        "ratio", "metric", better="higher", note="Reference time / time, times the copies in a rate run."
    ),
)


class Iteration(NamedTuple):
    benchmark: str
    tuning: str
    status: str
    """SPEC's code: S for success, NR for not run."""
    time: float | None
    ratio: float | None
    given: dict[str, float | None]
    """Those of copies, threads, ranks and reference_time that the report gives."""


def report_text(source: Source) -> str:
    """A report's notes quote whatever the tested system printed, in any encoding."""
    return source.data.decode("utf-8-sig", "replace")


def given_as(heading: str) -> str:
    """Name what a column before the run time holds. The name is empty if that is no count or time."""
    return next((name for word, name in _GIVEN.items() if word in heading), "")


def several_reports(source: Source, line: int | None = None) -> PerfxError:
    return source.error("a second SPEC report follows the first. Import each as a file of its own.", line)


def is_valid(text: str) -> bool:
    """SPEC's tools mark a run as invalid, and SPEC itself a published result that broke its rules."""
    return not re.search("(?i)invalid run|SPEC has determined that this result", text)


def _rounding(figure: float) -> float:
    """Return the share by which rounding to three digits, as reports do, can have moved a figure."""
    return 0.005 / math.pow(10, math.log10(figure) % 1)


@dataclass
class Report:
    iterations: list[Iteration] = field(default_factory=list)
    system: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    """The scores that the report prints, by tuning."""
    score_names: dict[str, str] = field(default_factory=dict)
    valid: bool = True
    started: float | None = None
    description: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """The system's description, by section (Result, Hardware, Software, Notes and so on) and heading."""
    flags: dict[tuple[str, str], dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """The flags, by tuning and kind (optimization, portability, other), then by benchmark or languages."""

    def add_score(self, name: str, text: str) -> None:
        tuning = "base" if "base" in name.lower() else "peak"
        if "energy" not in name.lower() and (score := as_number(text)) and score > 0:
            self.scores[tuning], self.score_names[tuning] = score, name

    def flags_of(self, benchmark: str, tuning: str, kind: str = "optimization") -> str | None:
        given = self.flags.get((tuning, kind), {})
        flags = given.get(benchmark)
        if flags and (same := re.fullmatch(f"Same as ({BENCHMARK})", flags)):
            flags = given.get(same[1])
        if flags is None and benchmark in LANGUAGES:
            flags = given.get(LANGUAGES[benchmark])
        elif flags is None:
            by_language = {text for key, text in given.items() if not key[0].isdigit()}
            flags = by_language.pop() if len(by_language) == 1 else None
        return "" if flags == "No flags used" else flags or None

    def imported(self, format: str, source: Source, options: Options) -> Imported:
        points: dict[tuple[str, str], list[Iteration]] = defaultdict(list)
        for iteration in self.iterations:
            if iteration.status != "NR":
                points[iteration.benchmark, iteration.tuning].append(iteration)
        suite, benchmarks = suite_of({iteration.benchmark for iteration in self.iterations})
        about = {
            "suite": suite or self.score_names.get("base", "SPEC"),
            "benchmarks": benchmarks,
            "scores": self.scores,
            "score_names": self.score_names,
            "valid": self.valid,
        }
        remarks = [remark for tuning in TUNINGS if (remark := self._score_remark(tuning, points))]
        if not self.valid:
            remarks.append("This result is marked as invalid, so it may not be published as a score.")
        credits = self.description["Result"]
        return assemble(
            format,
            source,
            options,
            [self._result(iterations, about) for iterations in points.values()],
            _DIMENSIONS,
            remarks,
            notes="\n".join([" on ".join(filter(None, (str(about["suite"]), self.system))) + ".", *remarks]),
            credit="; ".join(
                f"{key}: {credits[key]}" for key in ("Test sponsor", "Tested by") if credits.get(key)
            ),
            views={
                "basic": View(("benchmark", "tuning", "time", "ratio", "flags"), sort=("benchmark", "tuning"))
            },
        )

    def _score_remark(self, tuning: str, points: dict[tuple[str, str], list[Iteration]]) -> str:
        if not (score := self.scores.get(tuning)):
            return ""
        remark = f"Printed score: {self.score_names[tuning]} = {format_number(score, 3, trim=False)}"
        runs = [iterations for (_, kind), iterations in points.items() if kind == tuning]
        ratios = [[i.ratio for i in run if i.status == "S" and i.ratio and i.ratio > 0] for run in runs]
        if not ratios or not all(ratios):
            return f"{remark}, though not every benchmark has a ratio."
        selected = [median_low(run) for run in ratios]
        computed = geometric_mean(selected)
        slack = _rounding(score) + fmean(map(_rounding, selected))
        if abs(computed / score - 1) > slack:
            return f"{remark}, but its ratios give {format_number(computed)}."
        return f"{remark}."

    def _result(self, iterations: list[Iteration], about: dict[str, Any]) -> Result:
        benchmark, tuning = iterations[0].benchmark, iterations[0].tuning
        basepeak = tuning == "peak" and "basepeak" in (self.flags_of(benchmark, tuning) or "")
        built = "base" if basepeak else tuning
        codes = ", ".join(dict.fromkeys(i.status for i in iterations if i.status != "S"))
        repeated = "basepeak: these are the base runs again." if basepeak else ""
        spec = about | {name: value for name, value in iterations[0].given.items() if value}
        spec["basepeak"] = basepeak
        for kind in ("portability", "other"):
            if flags := self.flags_of(benchmark, built, kind):
                spec[f"{kind}_flags"] = flags
        run = Run(
            parameters={"benchmark": benchmark, "tuning": tuning, "flags": self.flags_of(benchmark, built)},
            environment=self._environment(),
            started=self.started,
            details=Details(
                message=f"SPEC's status: {codes}." if codes else repeated,
                features={"spec": spec, "system": {k: v for k, v in self.description.items() if v}},
            ),
        )
        times, ratios = [i.time for i in iterations], [i.ratio or None for i in iterations]
        statuses = [_STATUSES.get(i.status, "failed") for i in iterations]
        return Result(run, {"time": times, "ratio": ratios}, statuses)

    def _environment(self) -> Environment:
        sections = ("Cluster", "Software", "Accelerator", "Hardware")
        parts = (self.description.get(section, {}) for section in sections)
        known = {heading: text for part in parts for heading, text in part.items()}
        facts: Environment = {
            name: next(filter(None, map(known.get, headings)), None) for name, headings in _FACTS.items()
        }
        return {"host": self.system or facts["cpu"], **facts}

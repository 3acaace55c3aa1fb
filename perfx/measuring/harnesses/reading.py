"""What one execution of a harness printed, read by the same reader that would import it."""

import dataclasses
import re
from collections.abc import Collection, Mapping
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from perfx.core.columns import Value, as_text
from perfx.core.dimension import Dimension, free_name
from perfx.core.errors import PerfxError
from perfx.core.recipe import Results
from perfx.core.records import Run, Sample, Status
from perfx.readers import registry
from perfx.readers.source import Imported, Options, Source
from perfx.runners.agent.messages import Printed

_OUTPUT = "its output"
_MOST_PRINTED_BYTES = 8 * 2**20
"""Of a longer output, the agent may have dropped the middle."""


class Found(NamedTuple):
    """One benchmark's part of an execution."""

    name: str
    parameters: dict[str, Value]
    samples: list[Sample]
    status: Status
    message: str


def name_of(run: Run) -> str:
    """A read run's name as its harness prints it or, where the format has none, its values."""
    values = " ".join(f"{name}={as_text(value)}" for name, value in sorted(run.parameters.items()))
    return str(run.details.features.get("name") or values or "result")


def format_of(results: Results) -> registry.Format | None:
    """None if it is to be told from the output. An unknown format or a bad pattern raises PerfxError."""
    if results.pattern:
        return registry.by_pattern(results.pattern)
    return None if results.format == "auto" else registry.named(results.format)


class Reading:
    """Reads the outputs of one recipe. A column that has a name in `taken` gets a suffix."""

    def __init__(self, results: Results, taken: Collection[str]) -> None:
        self._format, self._taken = format_of(results), taken
        self._pattern = results.pattern
        self._options = Options(results.roles, results.units, results.better, results.time)
        self._names: dict[str, str] = {}
        self.dimensions: dict[str, Dimension] = {}
        """All the parameters and metrics that were read so far."""
        self.format_name = ""

    def read(self, printed: Printed, format: str = "") -> list[Found]:
        """`format` is the harness's, if that is known. Raises PerfxError if there are no results to read."""
        imported = self._imported(printed, registry.named(format) if format else self._format)
        runs = imported.dataset.runs
        for dimension in imported.dataset.experiment.dimensions:
            if dimension.role != "environment" and dimension.name not in self._names:
                name = self._names[dimension.name] = free_name(
                    dimension.name, [*self._taken, *self.dimensions]
                )
                self.dimensions[name] = replace(dimension, name=name)
        if self._pattern:
            self._keep_roles(imported)
        return [self._found(runs.run(row)) for row in range(len(runs))]

    def renamed(self, parameters: Mapping[str, Value]) -> dict[str, Value]:
        return {self._names.get(name) or free_name(name, self._taken): v for name, v in parameters.items()}

    def _imported(self, printed: Printed, format: registry.Format | None) -> Imported:
        source = _source(printed, both_streams=bool(self._pattern))
        if not (source.data.strip() or source.members):
            raise PerfxError("It printed no results.")
        format = format or registry.recognise(source)
        imported = format.read(source, self._options)
        self.format_name = format.name
        return imported

    def _keep_roles(self, imported: Imported) -> None:
        """A group's role is guessed from its values, and must not change when the next values differ."""
        groups = re.compile(self._pattern).groupindex
        roles = {d.name: d.role for d in imported.dataset.experiment.dimensions if d.name in groups}
        self._options = dataclasses.replace(self._options, roles={**roles, **self._options.roles})

    def _found(self, run: Run) -> Found:
        """A harness that prints only a summary gives one sample for each execution."""
        samples = [dict(sample.metrics) for sample in run.samples if sample.status == "ok"] or [{}]
        for metric, summary in run.summaries.items():
            centre = next((v for v in (summary.median, summary.mean, summary.min) if v is not None), None)
            if centre is not None:
                samples[0].setdefault(metric, centre)
        named = [
            Sample({self._names[name]: value for name, value in each.items()}) for each in samples if each
        ]
        return Found(name_of(run), self.renamed(run.parameters), named, run.status, run.details.message)


def _source(printed: Printed, *, both_streams: bool) -> Source:
    """The file that the harness was asked to write, or else what it printed."""
    files = printed["files"]
    if "results.json" in files:
        return Source(_OUTPUT, files["results.json"].encode())
    if any(path.endswith("sample.json") for path in files):
        members = {path: partial(Source, path, text.encode()) for path, text in files.items()}
        return Source(_OUTPUT, members=members, folder_format="criterion")
    if max(len(printed["stdout"].encode()), len(printed["stderr"].encode())) >= _MOST_PRINTED_BYTES:
        raise PerfxError(
            f"It printed {_MOST_PRINTED_BYTES >> 20} MiB or more, so results may have been lost."
        )
    if both_streams:
        return Source(_OUTPUT, f"{printed['stdout']}\n{printed['stderr']}".encode())
    return Source(_OUTPUT, (printed["stdout"] if printed["stdout"].strip() else printed["stderr"]).encode())

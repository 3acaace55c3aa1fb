"""The runs that come of one harness command: a run for each of its benchmarks."""

import statistics
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from perfx.core.columns import Value, as_text
from perfx.core.errors import PerfxError
from perfx.core.records import Run, Sample, Status
from perfx.core.uid import new_id
from perfx.measuring.harnesses.reading import Found, Reading
from perfx.measuring.harnesses.waits import iteration_wait
from perfx.readers.results import split_name
from perfx.runners.agent.messages import Sampled
from perfx.runners.harnesses.driver import Benchmark
from perfx.runners.trial import Trial, way_of_benchmark
from perfx.stats.disturbance import WAIT
from perfx.stats.stopping import Series

TELLING_APART = ("pkg", "binary", "occurrence")
"""The parameters in which readers let two benchmarks of one name differ."""
_NO_NAME = ("(go test)", "(crash)")
"""What readers call a crash that names no benchmark."""


class BenchmarkTrial(Trial):
    """One benchmark's run in the making. Its samples come from the executions of its suite."""

    def __init__(self, experiment: str, run: Run, way: str) -> None:
        super().__init__(experiment, run, way_of_benchmark(way, run.details.benchmark))
        self.benchmark = Benchmark(run.details.benchmark, run.parameters)
        self._rounds: dict[int, list[Sample]] = {}

    @property
    def failure(self) -> Status | None:
        """A failure ends it, so all its samples are successful."""
        return None

    def add(self, samples: Sequence[Sample], seconds: float) -> None:
        self.samples += samples
        self._rounds.setdefault(samples[0].round, []).extend(samples)
        self.seconds += seconds
        printed = (name for sample in samples for name in sample.metrics if name != WAIT)
        self.note(read_from_output=tuple(dict.fromkeys([*self.details.read_from_output, *printed])))

    def series(self, metric: str) -> Series:
        """The median of each execution, since the samples of one process are not independent."""
        waits = self._medians(WAIT) if metric == "time" else {}
        return Series(self._medians(metric), len(self._rounds), self.seconds, waits)

    def _medians(self, metric: str) -> dict[int, float]:
        values = {
            number: [sample.metrics[metric] for sample in samples if metric in sample.metrics]
            for number, samples in self._rounds.items()
        }
        return {number: statistics.median(found) for number, found in values.items() if found}


class Suite:
    """`process` is the trial of the command as a whole, whose times are never stored.

    `chosen` are blank runs of the benchmarks to keep. With none, every benchmark that appears is kept.
    `uids_for` gives the UIDs of the points with some values.
    """

    def __init__(
        self,
        process: Trial,
        chosen: Sequence[Run],
        reading: Reading,
        uids_for: Callable[[list[dict[str, Value]]], list[str]],
    ) -> None:
        self.process, self.reading, self._uids_for = process, reading, uids_for
        self.is_open = not chosen
        self.trials = [BenchmarkTrial(process.experiment, run, process.way) for run in chosen]
        self.crash = ""
        """Why an execution failed, if no one benchmark was to blame."""
        self.own_values: dict[str, dict[str, Value]] = {}
        """By name, each benchmark's parameters without the command's."""
        self._blank = replace(process.record(running=True), samples=[])
        self._by_name: dict[str, list[BenchmarkTrial]] = {}
        for trial in self.trials:
            self._by_name.setdefault(trial.benchmark.name, []).append(trial)
        self._executions = 0

    @property
    def live(self) -> list[BenchmarkTrial]:
        return [] if self.process.ended else [trial for trial in self.trials if not trial.ended]

    def take(self, event: Sampled, asked: Sequence[Benchmark], format: str = "") -> None:
        """Learn from an execution of the benchmarks that were asked for or, with none, of them all."""
        assert event["printed"]
        self._executions += 1
        problem, found = event["message"], []
        try:
            found = [
                each for each in self.reading.read(event["printed"], format) if each.name not in _NO_NAME
            ]
        except PerfxError as error:
            problem = problem or f"{error}\n{event['output']}".rstrip()
        names = {benchmark.name for benchmark in asked}
        expected = [trial for trial in self.live if not asked or trial.benchmark.name in names]
        # Go lists only the benchmark that holds others, so a name that has no trial may stand for several.
        if names and names <= self._by_name.keys():
            found = [each for each in found if each.name in names]
        heard = self._share_out(found, event)
        explained = any(each.status not in ("ok", "cancelled") for each in found)
        if problem and len(asked) == 1 and (expected or not explained):
            for trial in expected or self._new_trials([self._unseen(asked[0].name)]):
                trial.end("failed", problem)
        elif problem:
            for trial in (trial for trial in heard if trial.ended == "failed"):
                trial.message = trial.message or problem
            self.crash = self.crash or problem
        else:
            for trial in (trial for trial in expected if trial not in heard):
                trial.end("failed", f"The harness gave no result for {trial.benchmark.name}.")

    def conclude(self) -> list[Trial]:
        """All its runs. A failure that no benchmark's run shows gets a run of the command's own point."""
        process = self.process
        status, message = process.ended, process.message
        blamed = any(trial.ended == "failed" for trial in self.trials)
        if not status and self.crash and not blamed:
            status, message = "failed", self.crash
        elif not status and not self.trials:
            status, message = "failed", "The harness ran no benchmark."
        for trial in self.trials:
            trial.read = process.read
            trial.note(**self._shared_details())
            if status and (process.ended or not self.is_open):
                trial.end(status, message)
            elif not trial.samples:
                trial.end("failed", self.crash)
        if not status or (self.trials and (process.ended or not self.is_open)):
            return list(self.trials)
        whole = Trial(process.experiment, self._blank)
        whole.note(**self._shared_details())
        whole.end(status, message)
        return [*self.trials, whole]

    def _shared_details(self) -> dict[str, Any]:
        names = ("binary_digest", "busy_cores", "ignored_exit_status", "cleanup_failure", "slurm")
        return {name: getattr(self.process.details, name) for name in names}

    def _share_out(self, found: Sequence[Found], event: Sampled) -> set[BenchmarkTrial]:
        """Give each result to its trial, and return the trials that got one."""
        counts = Counter(each.name for each in found)
        if self.is_open:
            fresh = {
                repr((each.name, each.parameters)): each
                for each in found
                if each.status != "cancelled" and not self._trial_of(each, counts[each.name])
            }
            self._new_trials(list(fresh.values()))
        heard = set()
        for each in found:
            if (trial := self._trial_of(each, counts[each.name])) and not trial.ended:
                heard.add(trial)
                if each.status != "ok" or not each.samples:
                    trial.end("failed" if each.status == "ok" else each.status, each.message)
                    continue
                samples = [replace(s, round=event["round"], execution=self._executions) for s in each.samples]
                for sample in samples:
                    sample.metrics.update(iteration_wait(each.name, sample.metrics, event["metrics"]))
                trial.add(samples, event["spent"] / len(found))
                if len(trial.samples) == len(samples):
                    samples[0].metrics.update(self.process.build_metrics)
        return heard

    def _trial_of(self, found: Found, namesakes: int) -> BenchmarkTrial | None:
        trials = self._by_name.get(found.name, [])
        if namesakes > 1 or len(trials) > 1:
            trials = [trial for trial in trials if _is_same(found.parameters, trial.benchmark.parameters)]
        return trials[0] if trials else None

    def _unseen(self, name: str) -> Found:
        """A benchmark that failed before it gave a result, and so its parameters."""
        separator = ":" if self.reading.format_name == "google-benchmark" else "="
        values = self.own_values.get(name) or self.reading.renamed(split_name(name, separator))
        return Found(name, values, [], "failed", "")

    def _new_trials(self, found: Sequence[Found]) -> list[BenchmarkTrial]:
        if not found:
            return []
        points = [self._blank.parameters | each.parameters for each in found]
        trials = []
        for each, values, uid in zip(found, points, self._uids_for(points), strict=True):
            details = replace(self._blank.details, benchmark=each.name)
            run = replace(self._blank, id=new_id(), uid=uid, parameters=values, details=details)
            trials.append(BenchmarkTrial(self.process.experiment, run, self.process.way))
            self._by_name.setdefault(each.name, []).append(trials[-1])
            self.own_values.setdefault(each.name, each.parameters)
        self.trials += trials
        return trials


def _is_same(found: Mapping[str, Value], held: Mapping[str, Value]) -> bool:
    return all(as_text(found[name]) == as_text(held.get(name)) for name in TELLING_APART if name in found)

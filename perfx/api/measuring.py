"""Measuring from Python: recipes, commands and reruns."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np

from perfx.core.columns import Value, as_text, canonical
from perfx.core.errors import PerfxError
from perfx.core.recipe import Level
from perfx.core.text import joined_values
from perfx.operations import recipes
from perfx.operations.bench import TOLERANCE, Bench, bench
from perfx.operations.bisect import bisect
from perfx.operations.job import Job, Options
from perfx.operations.jobs import list_jobs
from perfx.operations.rerun import rerun
from perfx.operations.run import run_recipe
from perfx.operations.views import several
from perfx.storage.store import Store


class Sampling(TypedDict, total=False):
    """How and where to measure. Each means what its option means; times are seconds and shares fractions."""

    on: str | Sequence[str]
    split: bool
    detach: bool
    runs: int
    min_runs: int
    max_runs: int
    precision: float
    max_seconds: float
    warmup: int
    timeout: float
    seed: int
    jobs: int
    fresh: bool
    lock: bool


class Steps(TypedDict, total=False):
    """The options of `perfx bench` that say how its commands run."""

    names: str | Sequence[str]
    reference: str
    reference_name: str
    setup: str | Sequence[str]
    prepare: str | Sequence[str]
    conclude: str | Sequence[str]
    cleanup: str | Sequence[str]
    shell: bool | str
    ignore_failure: bool
    interleave: bool
    input: str
    output: str | Sequence[str]
    cpus: str
    counters: str | Sequence[str]
    gpu: bool
    build: str
    results: str
    pattern: str


class BenchOptions(Sampling, Steps, total=False):
    pass


class Measuring:
    """Each call returns what its command prints with `--json`, and under `ok` whether it would exit with 0.

    With `dry_run`, nothing runs, and `commands` lists what would.
    """

    _store: Store

    def run(
        self,
        recipe: str | PathLike[str],
        *,
        set: Mapping[str, Value | Iterable[Value]] | None = None,
        experiment: str = "",
        merge: bool = False,
        against: str | None = None,
        tolerance: float = TOLERANCE,
        fail_if_slower: float | None = None,
        revs: str | None = None,
        max_commits: int | None = None,
        dry_run: bool = False,
        **sampling: Unpack[Sampling],
    ) -> dict[str, Any]:
        """Build and measure every point of a recipe: as it is, `against` a revision, or over `revs`."""
        path, options = Path(recipe).expanduser(), options_of(sampling)
        job = run_recipe(
            self._store,
            path,
            options,
            values=texts_of(set),
            experiment=experiment,
            merge=merge,
            against=against,
            tolerance=tolerance,
            fail_if_slower=fail_if_slower,
            revisions=revs,
            most_commits=max_commits,
        )
        return finish(self._store, job, dry_run=dry_run)

    def rerun(
        self,
        *uids: str,
        set: Mapping[str, Value] | None = None,
        as_recorded: bool = False,
        command: str = "",
        trust: bool = False,
        dry_run: bool = False,
        **sampling: Unpack[Sampling],
    ) -> dict[str, Any]:
        """Measure points again. After an edit, the stored and the edited version are compared.

        `command` runs the harness of imported benchmarks.
        """
        job = rerun(
            self._store,
            uids,
            options_of(sampling),
            values=texts_of(set),
            as_recorded=as_recorded,
            command=command,
        )
        return finish(self._store, job, trust=trust, dry_run=dry_run)

    def bench(
        self,
        *commands: str,
        parameters: Mapping[str, Iterable[Level]] | None = None,
        experiment: str = "",
        merge: bool = False,
        tolerance: float = TOLERANCE,
        fail_if_slower: float | None = None,
        against: str | None = None,
        dry_run: bool = False,
        **options: Unpack[BenchOptions],
    ) -> dict[str, Any]:
        """Time commands in shuffled rounds, and compare each with the first, or with itself at `against`."""
        given: dict[str, Any] = dict(options)
        steps = {name: given.pop(name) for name in Steps.__annotations__ if name in given}
        for name in ("names", "setup", "prepare", "conclude", "cleanup", "output", "counters"):
            if name in steps:
                steps[name] = several(steps[name])
        lists = {name: _values_of(name, values) for name, values in (parameters or {}).items()}
        job = bench(
            self._store,
            Bench(commands, lists, **steps),
            options_of(given),
            experiment=experiment,
            merge=merge,
            tolerance=tolerance,
            fail_if_slower=fail_if_slower,
            against=against,
        )
        return finish(self._store, job, dry_run=dry_run)

    def bisect(
        self,
        target: str | PathLike[str],
        good: str,
        bad: str,
        *,
        metric: str = "",
        tolerance: float = TOLERANCE,
        set: Mapping[str, Value] | None = None,
        experiment: str = "",
        trust: bool = False,
        dry_run: bool = False,
        **sampling: Unpack[Sampling],
    ) -> dict[str, Any]:
        """Find the commit between two revisions that changed a metric. `target` is a recipe or a UID."""
        job = bisect(
            self._store,
            expanduser(target),
            good,
            bad,
            options_of(sampling),
            metric=metric,
            tolerance=tolerance,
            values=texts_of(set),
            experiment=experiment,
        )
        return finish(self._store, job, trust=trust, dry_run=dry_run)

    def init(self, path: str | PathLike[str] = "recipe.toml", *, like: str = "") -> None:
        """Write a commented recipe, with the parameters of the point whose UID is `like`."""
        recipes.write_recipe(self._store, Path(path).expanduser(), like=like)

    def attach(self, experiment: str, recipe: str | PathLike[str], *, stand_in: bool = False) -> None:
        """Bind a recipe to an experiment, so that its points can be rerun."""
        recipes.attach(self._store, experiment, Path(recipe).expanduser(), stand_in=stand_in)

    def jobs(self, *, wait: bool = False, cancel: str = "", forget: str = "") -> list[dict[str, Any]]:
        """Collect the results of Slurm jobs, and give the state of each."""
        return list(list_jobs(self._store, wait=wait, cancel=cancel, forget=forget).data)


def options_of(sampling: Mapping[str, Any]) -> Options:
    return Options(**{**sampling, "on": several(sampling.get("on", "local"))})


def texts_of(values: Mapping[str, Value | Iterable[Value]] | None) -> dict[str, str]:
    """Values as `--set` takes them."""
    texts = {}
    for name, given in (values or {}).items():
        if isinstance(given, Iterable) and not isinstance(given, str):
            texts[name] = joined_values(as_text(value) for value in _values_of(name, given))
        else:
            texts[name] = as_text(_plain(given))
    return texts


def _values_of(name: str, given: Iterable[Any]) -> list[Level]:
    """A parameter's values, from a list, an array or a frame's column."""
    values = [_plain(value) for value in given]
    known = [value for value in values if value is not None]
    if isinstance(given, str) or not known or len(known) < len(values):
        raise PerfxError(f"Give {name} a list of one or more values, none of them unknown.")
    return known


def _plain(value: Any) -> Value:
    """A frame gives numpy's types, and 2.0 for 2 where a row or column also holds other numbers."""
    return canonical(value.item() if isinstance(value, np.generic) else value)


def finish(store: Store, job: Job, *, trust: bool = False, dry_run: bool = False) -> dict[str, Any]:
    """Run the job. What the command would print as a message becomes a warning."""
    if dry_run:
        return {"commands": job.plan.describe().split("\n")}
    if trust:
        job.plan.give_consent(store)
    answer = job.run().answer
    for message in answer.messages:
        warnings.warn(message, stacklevel=3)
    return {**(answer.data or {}), "ok": answer.outcome == "ok"}

"""Searching for the best parameters or flags from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from typing import Any, TypedDict, Unpack

from perfx.api.measuring import finish, options_of, texts_of
from perfx.core.columns import Value
from perfx.core.errors import PerfxError
from perfx.operations.tune import Goal, Subject, goal_of, reduce, tune, tune_recorded
from perfx.operations.views import several
from perfx.storage.store import Store


class Evaluating(TypedDict, total=False):
    """How and where a search measures its candidates."""

    on: str | Sequence[str]
    runs: int
    warmup: int
    timeout: float
    jobs: int
    fresh: bool


class Tuning:
    """Each call returns what its command prints with `--json`. Arguments mean what its options mean."""

    _store: Store

    def tune(
        self,
        *what: str | PathLike[str],
        budget: int | str | None = None,
        objective: str | Sequence[str] = (),
        target: float | str = "",
        seed: int | None = None,
        set: Mapping[str, Value | Sequence[Value]] | None = None,
        flags: bool = False,
        base: str | None = None,
        unsafe_flags: bool = False,
        any_output: bool = False,
        cc: str = "",
        args: str = "",
        input: str = "",
        link: str = "",
        build: str = "",
        run: str = "",
        workloads: Mapping[str, Sequence[Value | PathLike[str]]] | None = None,
        train: str | None = None,
        binary: str = "",
        confirm: int | None = None,
        learn_from: str | Sequence[str] = (),
        experiment: str = "",
        merge: bool = False,
        trust: bool = False,
        dry_run: bool = False,
        **evaluating: Unpack[Evaluating],
    ) -> dict[str, Any]:
        """Search a recipe's parameters, a stored experiment's, or the flags for source files or a project.

        `workloads` are the lists of `-L`, by name.
        """
        names = [fspath(name) for name in what]
        if any(isinstance(values, str) for values in (workloads or {}).values()):
            raise PerfxError('Give each of the workloads as a list, as in {"input": ["a.txt", "b.txt"]}.')
        lists = {name: list(map(str, values)) for name, values in (workloads or {}).items()}
        subject = Subject(names, texts_of(set), flags, base, unsafe_flags, any_output, cc, args, input, link)
        job = tune(
            self._store,
            replace(subject, build=build, run=run, workloads=lists, train=train, binary=binary),
            _goal(budget, objective, target, seed),
            options_of(evaluating),
            experiment=experiment,
            merge=merge,
            confirm_runs=confirm,
            learn_from=several(learn_from),
        )
        return finish(self._store, job, trust=trust, dry_run=dry_run)

    def replay(
        self,
        experiment: str,
        *,
        budget: int | str | None = None,
        objective: str | Sequence[str] = (),
        target: float | str = "",
        seed: int | None = None,
        where: str = "",
        learn_from: str | Sequence[str] = (),
        fresh: bool = False,
    ) -> dict[str, Any]:
        """Search an experiment's recorded points, as `perfx tune --replay` does. Nothing runs."""
        goal = _goal(budget, objective, target, seed)
        sources = several(learn_from)
        return dict(tune_recorded(self._store, experiment, goal, where, learn_from=sources, fresh=fresh).data)

    def reduce(
        self,
        uid: str,
        *,
        base: str | None = None,
        objective: str = "time",
        runs: int | None = None,
        on: str = "local",
        trust: bool = False,
    ) -> dict[str, Any]:
        """Cut a point's flags to the fewest that keep its gain."""
        job = reduce(self._store, uid, options_of({"on": on, "runs": runs}), base=base, metric=objective)
        return finish(self._store, job, trust=trust)


def _goal(
    budget: int | str | None, objective: str | Sequence[str], target: float | str, seed: int | None
) -> Goal:
    return goal_of(None if budget is None else str(budget), several(objective), str(target), seed)

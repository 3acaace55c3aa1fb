"""`profile`: the functions in which a point spends its time, or in which two differ."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass, replace

from perfx.core.errors import PerfxError
from perfx.core.profile import MOST_EXECUTIONS
from perfx.measuring.hosts import saved_hosts
from perfx.measuring.profiling import PROFILERS, Effort, take_profiles
from perfx.measuring.rerun import Target, plan_rerun
from perfx.operations.job import Finished, Job, Options, Plan, Session
from perfx.operations.profile_answer import TOP
from perfx.operations.profile_stored import kept_answer
from perfx.operations.profile_subjects import Subject, subjects_of
from perfx.render.document import Answer
from perfx.runners.host import LOCAL
from perfx.runners.link import HostError
from perfx.storage.address import Address
from perfx.storage.store import Store

_SECONDS_FOR_ONE, _SECONDS_FOR_TWO = 3.0, 11.0


@dataclass(frozen=True)
class ProfileOptions:
    on: str = ""
    """By default the host of the run if that is saved or named by `@HOST`, and else this machine."""
    runs: int | None = None
    max_seconds: float | None = None
    profiler: str = ""
    timeout: float | None = None
    seed: int | None = None
    lock: bool = True
    top: int = TOP


_USUAL = ProfileOptions()


def profile_job(store: Store, targets: Sequence[str], options: ProfileOptions = _USUAL) -> Job:
    """A target is a UID, perhaps with `@HOST`, `@VERSION` or `@RUN`. One point twice is its last change."""
    if options.profiler not in ("", *PROFILERS):
        raise PerfxError(f"No profiler is called {options.profiler}. Choose {' or '.join(PROFILERS)}.")
    if options.runs and options.max_seconds:
        raise PerfxError("--runs fixes the count, so it goes without --max-time.")
    if options.runs is not None and not len(targets) <= options.runs <= MOST_EXECUTIONS:
        raise PerfxError(f"--runs must be from {len(targets)} to {MOST_EXECUTIONS:,}, not {options.runs}.")
    subjects = subjects_of(store, targets)
    measuring = Options(
        max_seconds=options.max_seconds, timeout=options.timeout, seed=options.seed, lock=options.lock
    )
    plan = plan_as_measured(store, subjects, options.on, measuring)
    seconds = options.max_seconds or (_SECONDS_FOR_ONE if len(subjects) == 1 else _SECONDS_FOR_TWO)
    effort = Effort(options.runs, seconds, profiler=options.profiler)

    def work(store: Store, session: Session) -> Finished:
        try:
            profiles = take_profiles(session, plan, [subject.run for subject in subjects], effort)
        except HostError:
            if not session.cancelled:
                raise
            return Finished(Answer(messages=["Interrupted. No profile was kept."], outcome="interrupted"))
        remarks = [*plan.notes, *_remarks(store, subjects, profiles[0].sampling.host)]
        answer = kept_answer(store, subjects, profiles, remarks, options.top)
        return Finished(answer, answer.summary, show=True)

    return Job(store, plan, work, f"profile {' → '.join(subject.run.uid[:8] for subject in subjects)}")


def plan_as_measured(store: Store, subjects: Sequence[Subject], on: str, options: Options) -> Plan:
    """The subjects' points in the versions that their runs measured, whatever is on disk now."""
    options = replace(options, on=(on or _host_of(store, subjects),))
    plans = [plan_rerun(store, [_target(subject)], options, as_recorded=True) for subject in subjects]
    return Plan(
        points=[plan.points[-1] for plan in plans],
        options=options,
        experiment_ids={name: key for plan in plans for name, key in plan.experiment_ids.items()},
        sources={version: source for plan in plans for version, source in plan.sources.items()},
        own=frozenset().union(*(plan.own for plan in plans)),
        notes=tuple(dict.fromkeys(note for plan in plans for note in plan.notes)),
    )


def _target(subject: Subject) -> Target:
    return Target(Address(subject.experiment, subject.run.uid), subject.run.version)


def _host_of(store: Store, subjects: Sequence[Subject]) -> str:
    """A host that only an import names is never contacted."""
    hosts = {subject.host for subject in subjects}
    if len(hosts) > 1:
        raise PerfxError(
            f"These runs are from {' and '.join(sorted(hosts))}, but a comparison takes turns on one host. "
            "Choose it with --on, or profile each alone and compare them with --stored."
        )
    [host] = hosts
    is_known = host in saved_hosts(store) or any(subject.names_host for subject in subjects)
    return host if is_known and host != socket.gethostname() else LOCAL


def _remarks(store: Store, subjects: Sequence[Subject], host: str) -> list[str]:
    remarks = []
    for subject in subjects:
        if subject.host != host:
            remarks.append(f"The profile is from {host}, but the run is from {subject.host or 'elsewhere'}.")
        if store.experiment(subject.experiment).stand_in:
            remarks.append("The profile is of a stand-in, which is another program than the measured one.")
        elif not subject.run.version:
            remarks.append("The run does not say which version it measured, so the profile is of the newest.")
    return remarks

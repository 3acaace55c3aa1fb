"""`run`: build and measure every point of a recipe."""

from collections.abc import Mapping
from pathlib import Path

from perfx.core.errors import PerfxError
from perfx.measuring.plan import DEFAULTS
from perfx.measuring.ranges import MOST_COMMITS
from perfx.measuring.source import Source
from perfx.measuring.sweep import plan_sweep, sweep_of
from perfx.operations.against import Against, against_revision
from perfx.operations.job import Finished, Job, Options, Session
from perfx.operations.results import brief_table, first_point, measured_answer, result_sheets, tally
from perfx.operations.revision_range import measure_range
from perfx.stats.comparison import TOLERANCE
from perfx.storage.store import Store


def run_recipe(
    store: Store,
    path: Path,
    options: Options = DEFAULTS,
    *,
    values: Mapping[str, str] | None = None,
    experiment: str = "",
    merge: bool = False,
    against: str | None = None,
    tolerance: float = TOLERANCE,
    fail_if_slower: float | None = None,
    revisions: str | None = None,
    most_commits: int | None = None,
) -> Job:
    """`values` replace a setting, or with commas between them a parameter's list, for this job only.

    With `against`, each point is compared with itself at that revision. `revisions` is a range to measure.
    """
    if against is not None and revisions is not None:
        raise PerfxError("Give --against for one revision, or --revs for a range, but not both.")
    if fail_if_slower is not None and against is None:
        raise PerfxError(
            "--fail-if-slower needs a baseline: add --against REV. `perfx history` gates a range."
        )
    if most_commits is not None and revisions is None:
        raise PerfxError("--max-commits limits a range: add --revs A..B.")
    source = Source.load(path).with_values(values or {})
    if against is not None:
        baseline = Against(against, tolerance, fail_if_slower)
        return against_revision(
            store, *sweep_of(source), baseline, options, experiment=experiment, merge=merge
        )
    if revisions is not None:
        most = MOST_COMMITS if most_commits is None else most_commits
        return measure_range(
            store, *sweep_of(source), revisions, most, options, experiment=experiment, merge=merge
        )
    plan = plan_sweep(store, source, options, experiment=experiment, merge=merge)

    def work(store: Store, session: Session) -> Finished:
        result = session.measure(plan)
        sheets = result_sheets(store, result)
        data = {"experiment": plan.points[0].experiment}
        answer = measured_answer(store, plan, result, sheets, list(map(brief_table, sheets)), data)
        return Finished(answer, tally(result), first_point(plan, result), notes=result.notes)

    return Job(store, plan, work)

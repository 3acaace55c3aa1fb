"""`run`: build and measure every point of a recipe."""

from collections.abc import Mapping
from pathlib import Path

from perfx.measuring.plan import DEFAULTS
from perfx.measuring.source import Source
from perfx.measuring.sweep import plan_sweep
from perfx.operations.job import Finished, Job, Options, Session
from perfx.operations.results import brief_table, first_point, measured_answer, result_sheets, tally
from perfx.storage.store import Store


def run_recipe(
    store: Store,
    path: Path,
    options: Options = DEFAULTS,
    *,
    values: Mapping[str, str] | None = None,
    experiment: str = "",
    merge: bool = False,
) -> Job:
    """`values` replace a setting, or with commas between them a parameter's list, for this job only."""
    source = Source.load(path).with_values(values or {})
    plan = plan_sweep(store, source, options, experiment=experiment, merge=merge)

    def work(store: Store, session: Session) -> Finished:
        result = session.measure(plan)
        sheets = result_sheets(store, result)
        data = {"experiment": plan.points[0].experiment}
        answer = measured_answer(store, plan, result, sheets, list(map(brief_table, sheets)), data)
        return Finished(answer, tally(result), first_point(plan, result), notes=result.notes)

    return Job(store, plan, work)

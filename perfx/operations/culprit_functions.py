"""The functions that a bisection's culprit changed most."""

from collections.abc import Sequence

from perfx.core.errors import PerfxError
from perfx.core.records import Run
from perfx.core.text import suggested
from perfx.measuring.profiling import Effort, take_profiles
from perfx.operations.job import Plan, Session
from perfx.operations.profile_answer import NOISE_LEGEND, ProfileAnswer, Side
from perfx.render.document import Answer, Paragraph, notes
from perfx.storage.profiles import attach_profile
from perfx.storage.store import Store

TIMES = ("time", "wall_time", "user_time", "system_time", "cpu_time")
"""The metrics that a profile can explain."""
_LISTED = 3
_EFFORT = Effort(seconds=6, most_rounds=20)


def add_changed_functions(
    answer: Answer, store: Store, session: Session, plan: Plan, runs: Sequence[Run]
) -> None:
    """`plan` and `runs` are of the parent and of the culprit. If no profile can be had, a note says why."""
    try:
        profiles = take_profiles(session, plan, runs, _EFFORT)
    except PerfxError as error:
        reason = "The profile was interrupted." if session.cancelled else f"No functions are listed. {error}"
        answer.blocks += notes([reason])
        answer.data["notes"].append(reason)
        return
    with store.transaction():
        for run, profile in zip(runs, profiles, strict=True):
            attach_profile(store, plan.points[0].experiment, run, profile)
    compared = ProfileAnswer([Side("", profile) for profile in profiles])
    listed = [function for function in compared.functions if function.change][:_LISTED]
    answer.data["functions"] = compared.functions_json(listed)
    legend = []
    if not any(function.changed_beyond_noise for function in listed):
        legend.append("No function's CPU time changed by more than the noise (~).")
    elif any(function.verdict == "noise" for function in listed):
        legend.append(NOISE_LEGEND)
    if listed:
        answer.blocks += [Paragraph("The most changed functions:"), compared.changes_grid(listed)]
    targets = [f"{plan.points[0].experiment}:{run.uid[:8]}@{run.id[:8]}" for run in runs]
    whole = f"`{suggested('profile', *targets, '--stored')}` lists more."
    answer.blocks += notes([*legend, *compared.messages, whole])

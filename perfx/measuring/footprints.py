"""Building points without measuring them, to learn which fail to build and which are the same program."""

from typing import NamedTuple

from perfx.measuring.plan import Plan
from perfx.measuring.session import Session
from perfx.runners.agent import messages
from perfx.runners.machine import Machine
from perfx.runners.point import Point

_UNTIMED_STEPS = ("build", "check")


class Footprint(NamedTuple):
    digest: str = ""
    """Two versions of a point with the same digest behave alike on every host. Empty if that is unknown."""
    failure: str = ""
    """Why the point did not build."""


def footprints(session: Session, plan: Plan) -> dict[Point, Footprint]:
    """Nothing is stored, and measuring then finds the builds cached. Slurm builds only on its nodes."""
    machines = session.machines(plan)
    if any(machine.host.slurm is not None for machine in machines):
        return dict.fromkeys(plan.points, Footprint())
    found: dict[Point, list[Footprint]] = {point: [] for point in plan.points}
    for machine in machines:
        for point, trial in zip(plan.points, session.build_on(machine, plan), strict=True):
            if trial.ended:
                found[point].append(Footprint(failure=trial.message))
            else:
                found[point].append(Footprint(_digest(machine, point, trial.id, plan)))
    return {point: _joined(each) for point, each in found.items()}


def _digest(machine: Machine, point: Point, key: str, plan: Plan) -> str:
    spec = point.spec(plan.options)
    answer: messages.Footprint = machine.ask(
        "footprint",
        point=key,
        subfolder=spec["build"]["subfolder"],
        commands=[words for step, words in spec["commands"].items() if step not in _UNTIMED_STEPS],
        names=[spec["input"], *spec["variables"].values()],
    )
    return answer["digest"]


def _joined(each: list[Footprint]) -> Footprint:
    failed = [footprint for footprint in each if footprint.failure]
    return failed[0] if failed else Footprint(" ".join(footprint.digest for footprint in each))

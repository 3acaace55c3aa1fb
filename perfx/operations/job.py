"""Operations that run commands. Each is first a `Job`, which can be shown, agreed to, run and cancelled."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from perfx.core.trouble import explaining_trouble
from perfx.measuring.plan import Options, Plan
from perfx.measuring.progress import Progress, Searching
from perfx.measuring.session import Result, Session
from perfx.render.document import Answer, Preformatted
from perfx.storage.address import Address
from perfx.storage.store import Store

if TYPE_CHECKING:
    from perfx.operations.rerun_result import RerunResult

__all__ = ["Finished", "Job", "Options", "Plan", "Progress", "Result", "Searching", "Session"]


class Finished(NamedTuple):
    answer: Answer
    summary: str = ""
    """The result in a few words, where there is more to say than that it is done."""
    focus: Address | None = None
    """The point to look at next."""
    show: bool = False
    """Whether the answer says more than the table does, so that the explorer should open it."""
    notes: Sequence[str] = ()
    """Those of the answer's messages that the table does not show, and that the user must not miss."""
    rerun: "RerunResult | None" = None
    """What the answer says of each point, where the job was a rerun."""


class Job:
    """It runs once, on any thread. Other threads may ask for its progress and cancel it.

    `work` is given a store and a session, in which the plan's experiments keep their names through a rename.
    """

    def __init__(
        self, store: Store, plan: Plan, work: Callable[[Store, Session], Finished], title: str = ""
    ) -> None:
        self.plan, self._work = plan, work
        self.title = title or plan.title
        self.hosts = plan.options.on
        self._session = Session(store.path)
        self._session.follow(plan)
        self.progress, self.cancel = self._session.progress, self._session.cancel
        self.leave = self._session.leave

    def dry_run(self) -> Answer:
        """Exactly what would run."""
        lines = self.plan.describe().split("\n")
        answer = Answer(blocks=[Preformatted(lines)], messages=self.plan.notes)
        answer.only_text = True
        return answer

    def run(self) -> Finished:
        """Raises `PerfxError`, and runs nothing, if the plan needs a consent that was not given."""
        with explaining_trouble(), self._session as session, session.open_store() as store:
            finished = self._work(store, session)
            if finished.focus and finished.focus.experiment in store:
                name = store.name_of(store.id_of(finished.focus.experiment))
                focus = finished.focus._replace(experiment=name) if name else None
                finished = finished._replace(focus=focus)
            if deleted := [name for name, key in self.plan.experiment_ids.items() if not store.name_of(key)]:
                note = f"{', '.join(deleted)} was deleted. `perfx undo` brings it back, with these runs."
                finished.answer.messages.append(note)
                finished = finished._replace(notes=[*finished.notes, note])
        return finished

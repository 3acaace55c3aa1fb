"""Reading and changing the notes of experiments, and the tags and notes of points."""

from collections.abc import Sequence
from dataclasses import dataclass

from perfx.core.errors import PerfxError
from perfx.core.experiment import Annotation
from perfx.operations import manage
from perfx.operations.views import uids_in
from perfx.render.document import Answer, Preformatted
from perfx.storage.address import Address, locate, looks_like_uid
from perfx.storage.store import Store


@dataclass(frozen=True, kw_only=True)
class Changes:
    """A text that is None stays as it is, and an empty one is removed."""

    note: str | None = None
    credit: str | None = None
    tags: Sequence[str] = ()
    untag: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.tags or self.untag) or self.note is not None or self.credit is not None


def annotate(store: Store, targets: Sequence[str], changes: Changes) -> Answer:
    """Apply the changes to experiments and points, all or nothing. With no change, show their texts."""
    with store.transaction(write=bool(changes)):
        found = [_find(store, target) for target in targets]
        if not changes:
            lines = [line for target in found for text in _texts(store, target) for line in text.splitlines()]
            return Answer(blocks=[Preformatted(lines)] if lines else [])
        for target in found:
            if isinstance(target, Address):
                annotate_points(store, target.experiment, [target.uid], changes)
            else:
                annotate_experiment(store, target, changes)
    return Answer(messages=[f"Annotated {', '.join(targets)}."])


def annotate_experiment(store: Store, name: str, changes: Changes) -> None:
    if changes.tags or changes.untag:
        raise PerfxError(f"{name} is an experiment, and tags are for points. Give their UIDs.")
    manage.describe(store, name, notes=changes.note, credit=changes.credit)


def annotate_points(store: Store, name: str, uids: Sequence[str], changes: Changes) -> None:
    if changes.credit is not None:
        raise PerfxError(f"{uids[0]} is a point, and credit is for experiments.")
    whole_uids = uids_in(store, name, uids)
    manage.annotate(store, name, whole_uids, note=changes.note, tags=changes.tags, untag=changes.untag)


def _find(store: Store, target: str) -> str | Address:
    """An experiment's name, or a point's address. A name that looks like a UID is a name."""
    if target not in store and looks_like_uid(target):
        return locate(store, target)
    return store.experiment(target).name


def _texts(store: Store, target: str | Address) -> list[str]:
    if isinstance(target, Address):
        held = store.experiment(target.experiment).annotations.get(target.uid, Annotation())
        return [" ".join(held.tags), held.note]
    experiment = store.experiment(target)
    return [experiment.notes, experiment.credit]

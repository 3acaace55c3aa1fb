"""Reading and changing the notes of experiments, and the tags and notes of points."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from perfx.core.errors import PerfxError
from perfx.core.experiment import Annotation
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
    texts = {"notes": changes.note, "credit": changes.credit}
    given = {part: text for part, text in texts.items() if text is not None}
    with store.transaction():
        store.put_experiment(replace(store.experiment(name), **given))


def annotate_points(store: Store, name: str, uids: Sequence[str], changes: Changes) -> None:
    """Replace the points' note if one is given, and add and remove tags. A tag is one word."""
    if changes.credit is not None:
        raise PerfxError(f"{uids[0]} is a point, and credit is for experiments.")
    added, removed = " ".join(changes.tags).split(), " ".join(changes.untag).split()
    with store.transaction():
        experiment = store.experiment(name)
        annotations = dict(experiment.annotations)
        for uid in uids_in(store, name, uids):
            old = annotations.pop(uid, Annotation())
            kept = tuple(tag for tag in dict.fromkeys([*old.tags, *added]) if tag not in removed)
            new = Annotation(kept, old.note if changes.note is None else changes.note)
            if new != Annotation():
                annotations[uid] = new
        store.put_experiment(replace(experiment, annotations=annotations))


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

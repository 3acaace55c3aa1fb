"""The profiles that are attached to runs."""

from msgspec.structs import replace

from perfx.core.errors import PerfxError
from perfx.core.profile import ATTACHMENT, Profile, decode, encode
from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.core.uid import ids_from_text
from perfx.storage.store import Store


def profile_of(store: Store, run: Run) -> Profile | None:
    """The run must have been read with its details, as `Store.runs_of` reads it."""
    digest = run.details.attachments.get(ATTACHMENT)
    return decode(store.contents.get(digest), f"{run.uid}@{run.id}") if digest else None


def attach_profile(store: Store, experiment: str, run: Run, profile: Profile) -> None:
    """Make it the run's profile, in place of any that the run had."""
    content = encode(profile)
    with store.transaction():
        held = store.runs_with(experiment, "id", ids_from_text([run.id]))
        if not len(held) or held.run(0).status == "running":
            raise PerfxError(f"{experiment} has no finished run {run.uid}@{run.id} to keep the profile with.")
        stored = held.run(0)
        attachments = stored.details.attachments | {ATTACHMENT: store.contents.put(content)}
        details = replace(stored.details, attachments=attachments)
        store.set_details(experiment, RunTable.of([replace(stored, details=details)]))

"""Finding points by `UID`, a unique prefix or `EXPERIMENT:UID`."""

import re
from typing import NamedTuple

from perfx.core.errors import PerfxError
from perfx.core.uid import id_text, starts_with
from perfx.storage.store import Store

_MOST_LISTED = 10


class Address(NamedTuple):
    experiment: str
    uid: str

    def __str__(self) -> str:
        return f"{self.experiment}:{self.uid}"


def looks_like_uid(text: str) -> bool:
    """Whether the text has the form of a UID, its start, or EXPERIMENT:UID."""
    return bool(re.fullmatch("(.*:)?[0-9a-fA-F]+", text))


def locate(store: Store, text: str) -> Address:
    experiment, _, prefix = text.strip().rpartition(":")
    if not re.fullmatch("[0-9a-fA-F]{1,16}", prefix):
        raise PerfxError(f"{text} is not a UID: give up to 16 hex digits, or EXPERIMENT:UID.")
    matches: dict[str, set[int]] = {}
    for name, uids in store.uids_in_parts(experiment or None):
        if (matching := starts_with(uids, prefix)).any():
            matches.setdefault(experiment or name, set()).update(uids[matching].tolist())
    found = [(name, uid) for name, numbers in matches.items() for uid in sorted(numbers)]
    addresses = [Address(name, id_text(uid)) for name, uid in found[:_MOST_LISTED]]
    if not found:
        place = f"of {experiment}" if experiment else "in the store"
        raise PerfxError(f"No point {place} has a UID that starts with {prefix}. `perfx table` lists them.")
    if len(found) > 1:
        listed = "".join(f"\n  {address}" for address in addresses)
        if len(found) > _MOST_LISTED:
            listed += "\n  …"
        raise PerfxError(f"{text} matches {len(found):,} points. Give one of them:{listed}")
    return addresses[0]

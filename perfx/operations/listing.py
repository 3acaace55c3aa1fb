"""Listing a store's experiments, and an experiment's versions."""

from typing import Any

import msgspec

from perfx.core.text import counted
from perfx.core.version import version_names
from perfx.render.document import Answer, Preformatted
from perfx.storage.store import Store


def list_experiments(store: Store) -> Answer:
    listing = store.listing()
    if not listing:
        advice = "The store is empty. Try `perfx samples`, `perfx import FILE` or `perfx run RECIPE`."
        return Answer(data=[], messages=[advice])
    width = max(len(entry.name) for entry in listing)
    lines = [f"{entry.name:{width}}  {counted(entry.points, 'point'):>16}" for entry in listing]
    return Answer(
        blocks=[Preformatted(lines)], data=[{"name": entry.name, "points": entry.points} for entry in listing]
    )


def list_versions(store: Store, name: str) -> list[dict[str, Any]]:
    """The experiment's versions, oldest first. `version` is the name that tables show."""
    versions = store.experiment(name).versions
    names = version_names(versions)
    return [
        {
            "version": names[version.id],
            "id": version.id,
            "date": version.date,
            "commit": msgspec.structs.asdict(version.commit) if version.commit else None,
        }
        for version in versions
    ]

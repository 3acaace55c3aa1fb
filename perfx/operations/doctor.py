"""Finding out what machines can measure, and what makes this one noisy."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict

from perfx.measuring.doctor import Survey, live_state, noise_sources, survey, surveys
from perfx.measuring.hosts import resolve_hosts, saved_hosts
from perfx.render.document import Answer, Block, Grid, Section, notes
from perfx.runners.host import LOCAL, Host
from perfx.storage.store import Store

__all__ = ["Survey", "check_hosts", "doctor", "live_state", "surveys"]


def doctor() -> Answer:
    """Examine this machine. It changes nothing."""
    found, noise = survey(Host(LOCAL)), noise_sources()
    heading = "Noise" if noise else "Nothing seems to make it noisy."
    blocks = [_survey_block(found), Section(heading, notes(map(str, noise), "plain"))]
    return Answer(blocks=blocks, data=asdict(found) | {"noise": msgspec.to_builtins(noise)})


def check_hosts(store: Store, names: Sequence[str] = ()) -> Answer:
    """Reach these hosts, or else all saved ones, and list their tools and sensors."""
    hosts = resolve_hosts(store, names or saved_hosts(store) or [LOCAL])
    blocks: list[Block] = []
    rows: list[dict[str, Any]] = []
    errors = []
    for host, found in zip(hosts, surveys(hosts), strict=True):
        if isinstance(found, Survey):
            rows.append({"name": host.name, "reachable": True, **asdict(found)})
            blocks.append(_survey_block(found))
        else:
            rows.append({"name": host.name, "reachable": False, "error": found})
            errors.append(found)
    return Answer(blocks=blocks, data=rows, messages=errors, outcome="failed" if errors else "ok")


def _survey_block(found: Survey) -> Section:
    return Section(found.host, [Grid.of(["", ""], found.lines())])

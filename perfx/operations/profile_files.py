"""Profiles from and to the files of other tools."""

import os
from dataclasses import replace
from pathlib import Path

from perfx.core.call_tree import joined_trees
from perfx.core.credentials import Credentials
from perfx.core.errors import PerfxError
from perfx.core.files import check_writable, write_whole
from perfx.core.profile import Profile, Sampling
from perfx.core.units import find_unit, parse_quantity
from perfx.operations.profile_answer import ProfileAnswer, Side
from perfx.render.document import Answer
from perfx.render.flame.graph import FlameGraph
from perfx.render.flame.stack_files import folded, speedscope
from perfx.render.flame.svg import flame_svg

SUFFIXES = {
    ".svg": "a flame graph",
    ".json": "speedscope's JSON",
    ".folded": "folded stacks",
    ".txt": "folded stacks",
}


def read_profile(path: Path, unit: str = "") -> Profile:
    """Read folded stacks. `unit` is what a count of 1 stands for. Without one, the weights are samples."""
    from perfx.readers.folded import read_folded_file

    weight = seconds_per_count(unit) if unit else 1
    stacks = {stack: count * weight for stack, count in read_folded_file(path).items()}
    return Profile.of([stacks], Sampling(profiler="folded stacks", unit="s" if unit else "samples"))


def seconds_per_count(unit: str) -> float:
    """Read a time, such as `10ms` or `ns`, or a rate of sampling, such as `99Hz`."""
    text = unit.strip()
    for base in ("s", "Hz"):
        try:
            amount = parse_quantity(f"1{text}" if find_unit(text) else text, base)
        except PerfxError:
            continue
        if text[-1].isalpha() and 1e-15 <= amount <= 1e15:
            return amount if base == "s" else 1 / amount
    raise PerfxError(f"Cannot read the unit {unit!r}. Give the time of one count, as 10ms or ns, or 99Hz.")


def with_hidden_names(profile: Profile, credentials: Credentials) -> Profile:
    """The profile with a mark for each credential in its functions' names."""
    names = [credentials.hide(name) for name in profile.tree.names]
    if names == list(profile.tree.names):
        return profile
    tree, [places] = joined_trees([replace(profile.tree, names=names)])
    return replace(profile, tree=tree, node=places[profile.node])


def flame_graph(answer: ProfileAnswer) -> FlameGraph:
    return FlameGraph([side.profile for side in answer.sides], answer.functions)


def check_export(path: Path) -> None:
    """Raise what `export_profile` would about the path. Call it before profiling."""
    if path.suffix.lower() not in SUFFIXES:
        endings = ", ".join(f"{suffix} for {format}" for suffix, format in SUFFIXES.items())
        raise PerfxError(f"Cannot tell the format of {path}. End its name in {endings}.")
    check_writable(path)


def export_profile(answer: ProfileAnswer, path: Path) -> Answer:
    """The ending of the name picks the format."""
    check_export(path)
    credentials = Credentials(os.environ.items())
    answer = ProfileAnswer([Side(label, with_hidden_names(one, credentials)) for label, one in answer.sides])
    suffix = path.suffix.lower()
    messages = [f"Wrote {SUFFIXES[suffix]} to {path}."]
    if suffix == ".svg":
        content = flame_svg(flame_graph(answer), answer.title).encode()
    elif suffix == ".json":
        content = speedscope(answer.title, answer.sides)
    else:
        content = folded([side.profile for side in answer.sides])
        if answer.sides[0].profile.sampling.unit == "s":
            messages[0] += " The counts are nanoseconds of one execution."
        if len(answer.sides) > 1:
            messages[0] += " Each line has the baseline's count, then the candidate's."
    write_whole(path, content)
    return Answer(messages=messages)

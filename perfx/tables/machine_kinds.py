"""Which environments form one history. In CI every job has another host, though the machines are alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations

import numpy as np

from perfx.core.columns import Ints
from perfx.core.records import Environment

IDENTITY = ("host", "machine")
"""The facts that tell a machine from another of its kind."""
_PROCESSOR = frozenset({"cpu", "processor", "gpu", "device"})
_RELEASE = re.compile(r"\d+(\.\d+)+\S*")
_LASTING = 5
"""A machine that measured this many versions is not one of a CI service's passing ones."""


def machine_kinds(environments: Sequence[Environment], environment: Ints, version: Ints) -> Ints:
    """A number for each environment, equal for those of one kind. The arrays have an entry per run."""
    versions: list[set[int]] = [set() for _ in environments]
    width = int(version.max(initial=0)) + 1
    for pair in np.unique(environment.astype(np.int64) * width + version).tolist():
        versions[pair // width].add(pair % width)
    kinds = np.arange(len(environments))
    # An import's file name tells two series apart, but a file of one version is only part of a series.
    environments = [
        {name: value for name, value in facts.items() if name != "source" or len(own) > 1}
        for facts, own in zip(environments, versions, strict=True)
    ]
    measured = [code for code, own in enumerate(versions) if own]
    for alike in _grouped(measured, lambda code: _setup(environments[code], any_release=True)):
        setups = _grouped(alike, lambda code: _setup(environments[code], any_release=False))
        for members in setups if _used_side_by_side(setups, versions) else [alike]:
            for kind in _by_machine(members, environments, versions):
                kinds[kind] = kind[0]
    return kinds


def describe_kind(environments: Sequence[Environment]) -> tuple[str, int]:
    """A name, which is the host's if there is only one, and the number of machines."""
    newest = environments[-1]
    machines = {_machine(facts) for facts in environments}
    if len(machines) == 1:
        name = str(newest.get("host") or "")
    else:
        like = next((newest[fact] for fact in newest if fact in _PROCESSOR), f"like {newest.get('host')}")
        name = f"{len(machines):,} machines ({like})"
    if "stand_in" in newest:
        name += f" (stand-in: {newest['stand_in']})"
    return name, len(machines)


def _machine(facts: Environment) -> Hashable:
    return tuple(facts.get(fact) for fact in IDENTITY)


def _setup(facts: Environment, *, any_release: bool) -> Hashable:
    """The facts but for the machine's identity and its kernel's release, which CI images renew weekly."""
    kept = {name: value for name, value in facts.items() if name not in IDENTITY}
    for name, value in kept.items():
        if isinstance(value, str) and (name == "os" or (any_release and name not in _PROCESSOR)):
            kept[name] = _RELEASE.sub("", value)
    return frozenset(kept.items())


def _used_side_by_side(setups: list[list[int]], versions: list[set[int]]) -> bool:
    """Whether two releases of a compiler or the like were in use together, and not one after the other."""
    ranges = sorted((min(own), max(own)) for own in (_all_versions(setup, versions) for setup in setups))
    return any(
        2 * (min(last, other_last) - other_first + 1) > min(last - first, other_last - other_first) + 1
        for (first, last), (other_first, other_last) in combinations(ranges, 2)
    )


def _by_machine(
    members: list[int], environments: Sequence[Environment], versions: list[set[int]]
) -> list[list[int]]:
    """Split the environments of one setup where their machines should not be taken for each other."""
    machines = _grouped(members, lambda code: _machine(environments[code]))
    measured = [_all_versions(machine, versions) for machine in machines]
    total = len(_all_versions(members, versions))
    keys: list[Hashable] = list(range(len(machines)))
    if _PROCESSOR & environments[members[0]].keys():
        # Two machines that each measure most versions are being compared, so each has its own history.
        full = [place for place, own in enumerate(measured) if len(own) >= _LASTING and 2 * len(own) > total]
        keys = [place if len(full) > 1 and place in full else "alike" for place in range(len(machines))]
    else:
        passing = [place for place, own in enumerate(measured) if 2 * len(own) <= total]
        hosts = [str(environments[machines[place][0]].get("host")) for place in passing]
        patterns = _name_patterns(hosts)
        sizes = Counter(patterns)
        for place, pattern in zip(passing, patterns, strict=True):
            fewest = 2 if len(measured[place]) == 1 else 3
            if sizes[pattern] >= (fewest if pattern else _LASTING):
                keys[place] = pattern
    together = _grouped(range(len(machines)), keys.__getitem__)
    return [[code for place in places for code in machines[place]] for places in together]


def _name_patterns(hosts: list[str]) -> list[frozenset[str]]:
    """The words of each name that many of the others have too: `ci` and `arm` of `ci-arm-7f3a`."""
    words = [{word for word in re.split(r"[-_. ]", host) if not word.isdigit()} for host in hosts]
    counts = Counter(word for own in words for word in own)
    common = {word for word, count in counts.items() if count > 1 and 5 * count >= len(hosts)}
    return [frozenset(own & common) for own in words]


def _all_versions(codes: list[int], versions: list[set[int]]) -> set[int]:
    return set().union(*(versions[code] for code in codes))


def _grouped(items: Iterable[int], key: Callable[[int], Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())

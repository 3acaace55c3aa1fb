"""What `profile` answers: the functions of one profile, or their changes between two."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from perfx.analyses.profiles.functions import Function, by_own_weight
from perfx.core.profile import Profile, on_one_tree
from perfx.render.document import Answer


class Side(NamedTuple):
    label: str
    profile: Profile


class ProfileAnswer(Answer):
    """`sides` has one profile, or the baseline and then the candidate, which share one tree."""

    def __init__(self, sides: Sequence[Side]) -> None:
        profiles = on_one_tree([side.profile for side in sides])
        self.sides = [side._replace(profile=profile) for side, profile in zip(sides, profiles, strict=True)]
        super().__init__(" → ".join(side.label for side in sides))

    @cached_property
    def functions(self) -> list[Function]:
        """The costliest first, or in a comparison the most changed."""
        return by_own_weight(self.sides[-1].profile)

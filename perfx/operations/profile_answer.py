"""What `profile` answers: the functions of one profile, or their changes between two."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from perfx.analyses.profiles.changes import by_change, whole_change
from perfx.analyses.profiles.functions import Function, by_own_weight
from perfx.core.errors import PerfxError
from perfx.core.profile import Profile, on_one_tree
from perfx.core.text import counted, first_few, fit
from perfx.core.units import display_scale, format_quantity
from perfx.render.document import Answer, Block, Grid, Paragraph, notes
from perfx.render.flame.names import fit_name
from perfx.render.styled import painted

TOP = 20
NOISE_LEGEND = "~ is within the noise."
_NAME_CELLS, _SUMMARY_CELLS = 70, 40
_MOST_INLINED_NAMED = 5
_MARKS = {
    "slower": painted("slower", "bad"),
    "faster": painted("faster", "good"),
    "noise": "~",
    "unknown": "?",
}


class Side(NamedTuple):
    label: str
    profile: Profile


class ProfileAnswer(Answer):
    """`sides` has one profile, or the baseline and then the candidate, which share one tree.

    The document lists the first `top` functions, and the JSON all of them.
    """

    def __init__(self, sides: Sequence[Side], messages: Iterable[str] = (), top: int = TOP) -> None:
        _check_alike(sides[0], sides[-1])
        profiles = on_one_tree([side.profile for side in sides])
        self.sides = [side._replace(profile=profile) for side, profile in zip(sides, profiles, strict=True)]
        self._top = top
        remarks = dict.fromkeys([*messages, *(note for one in profiles for note in one.sampling.notes)])
        title = " → ".join(side.label for side in sides)
        super().__init__(title, self._one_side if len(sides) == 1 else self._two_sides, self._json, remarks)

    @cached_property
    def functions(self) -> list[Function]:
        """The costliest first, or in a comparison the most changed."""
        profiles = [side.profile for side in self.sides]
        return by_change(*profiles) if len(profiles) == 2 else by_own_weight(*profiles)

    @property
    def summary(self) -> str:
        """The first function, in a few words."""
        if not self.functions:
            return "no samples"
        first, profile = self.functions[0], self.sides[-1].profile
        name = _short(first.name, _SUMMARY_CELLS)
        if first.change is None:
            return f"{name}: {first.own / (profile.whole or 1):.0%}"
        if not first.changed_beyond_noise:
            return "no function changed beyond noise"
        return f"{name}: {self._amount(first.change, '+')}"

    def changes_grid(self, listed: Sequence[Function], more_rows: Iterable[Sequence[str]] = ()) -> Grid:
        rows = [
            [
                self._amount(each.change or 0, "+"),
                self._reach(each),
                _MARKS.get(each.verdict, each.verdict),
                self._amount(each.baseline or 0),
                self._amount(each.own),
                _with_inlined(each),
            ]
            for each in listed
        ]
        headings = ["change", "±", "verdict", "before", "after", "function"]
        return Grid.of(headings, [*rows, *more_rows], ["change", "±", "before", "after"])

    def functions_json(self, listed: Sequence[Function]) -> list[dict[str, Any]]:
        return [
            {"name": each.name, "self": each.own, "total": each.total, "change": each.change}
            | (_change_json(each) if len(self.sides) == 2 else {})
            for each in listed
        ]

    def _one_side(self) -> list[Block]:
        profile = self.sides[0].profile
        whole = profile.whole or 1
        rows = [
            [self._amount(each.own), f"{each.own / whole:.1%}", self._amount(each.total), _short(each.name)]
            for each in self.functions[: self._top]
        ]
        if others := self.functions[self._top :]:
            rest = sum(each.own for each in others)
            rows.append([self._amount(rest), f"{rest / whole:.1%}", "", counted(len(others), "other")])
        grid = Grid.of(["self", "share", "total", "function"], rows, ["self", "share", "total"])
        amount = format_quantity(profile.whole, profile.sampling.unit)
        return [Paragraph(f"{self._what}: {amount}"), grid, *notes([self._source])]

    def _two_sides(self) -> list[Block]:
        old, new = (side.profile for side in self.sides)
        change, reach = whole_change(old, new)
        headline = " → ".join(format_quantity(one.whole, one.sampling.unit) for one in (old, new))
        headline += f", {self._amount(change, '+')}"
        if reach is not None:
            headline += f" ± {self._amount(reach)}"
        if old.whole:
            headline += f" ({change / old.whole:+.1%})"
        ranked = [each for each in self.functions if each.change or each.includes]
        rest = []
        if others := ranked[self._top :]:
            left = sum(each.change or 0 for each in others)
            rest.append([self._amount(left, "+"), "", "", "", "", counted(len(others), "other")])
        return [
            Paragraph(f"{self._what}: {headline}"),
            self.changes_grid(ranked[: self._top], rest),
            *notes([*self._legend(), self._source]),
        ]

    def _legend(self) -> list[str]:
        lines = []
        if any(each.verdict == "unknown" for each in self.functions):
            lines.append("? The executions were not interleaved, so any of these changes may be noise.")
        elif any(each.changed_beyond_noise for each in self.functions):
            lines.append(NOISE_LEGEND)
        else:
            lines.append(
                "No function changed by more than the noise (~). More --runs can show smaller changes."
            )
        if inlined := list(dict.fromkeys(name for each in self.functions for name in each.includes)):
            named = first_few(list(map(_short, inlined)), _MOST_INLINED_NAMED)
            lines.append(f"Inlined or removed on one side, and so counted in the caller's change: {named}.")
        return lines

    @property
    def _what(self) -> str:
        sampling = self.sides[-1].profile.sampling
        if not sampling.per:
            return "In all"
        return f"{'Time' if sampling.per == 'iteration' else 'CPU time'} per {sampling.per}"

    @property
    def _source(self) -> str:
        texts = []
        for sampling in (side.profile.sampling for side in self.sides):
            place = f" on {sampling.host}" if sampling.host else ""
            texts.append(f"{counted(sampling.executions, 'execution')} by {sampling.profiler}{place}")
        if len(texts) == 2 and texts[0] == texts[1]:
            return f"From {texts[0]}, of each side."
        return f"From {', and '.join(texts)}."

    def _amount(self, amount: float, sign: str = "") -> str:
        """All in one unit, with four digits for the whole."""
        whole = max(side.profile.whole for side in self.sides)
        size, unit = display_scale(whole, self.sides[0].profile.sampling.unit)
        decimals = max(0, 4 - len(str(int(whole / size))))
        return f"{amount / size:{sign}z,.{decimals}f} {unit}".removesuffix(" samples")

    def _reach(self, function: Function) -> str:
        if function.low is None or function.high is None:
            return ""
        return self._amount((function.high - function.low) / 2)

    def _json(self) -> dict[str, Any]:
        sides = [
            {
                "label": label,
                "total": profile.whole,
                "executions": profile.sampling.executions,
                "profiler": profile.sampling.profiler,
                "host": profile.sampling.host,
            }
            for label, profile in self.sides
        ]
        sampling = self.sides[-1].profile.sampling
        data = {"unit": sampling.unit, "per": sampling.per, "total": sides[-1]["total"], "change": None}
        if len(sides) == 2:
            change, reach = whole_change(*(side.profile for side in self.sides))
            low, high = (None, None) if reach is None else (change - reach, change + reach)
            data |= {"change": change, "low": low, "high": high}
        return data | {
            "sides": sides,
            "functions": self.functions_json(self.functions),
            "notes": self.messages,
        }


def _check_alike(baseline: Side, candidate: Side) -> None:
    """An imported profile does not say what it is per, and is taken to be of an execution."""
    samplings = (side.profile.sampling for side in (baseline, candidate))
    old, new = (f"{sampling.unit} per {sampling.per or 'execution'}" for sampling in samplings)
    if old != new:
        raise PerfxError(
            f"The profile of {baseline.label} is in {old}, but that of {candidate.label} is in {new}, so "
            "they cannot be compared. For an imported file, give --unit."
        )


def _change_json(function: Function) -> dict[str, Any]:
    names = ("baseline", "low", "high", "verdict")
    return {name: getattr(function, name) for name in names} | {"includes": list(function.includes)}


def _with_inlined(function: Function) -> str:
    if not function.includes:
        return _short(function.name)
    inlined = ", ".join(map(_short, function.includes[:_MOST_INLINED_NAMED]))
    if len(function.includes) > _MOST_INLINED_NAMED:
        inlined += ", …"
    return fit(f"{_short(function.name)} (with {inlined})", _NAME_CELLS).rstrip()


def _short(name: str, cells: int = _NAME_CELLS) -> str:
    return fit_name(name, cells).rstrip()

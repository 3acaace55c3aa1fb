"""Using a formula: on other rows, to rank its inputs, and to ask what a change would do."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Floats, Ints, Mask
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.formula import Formula
from perfx.core.units import parse_quantity
from perfx.tables.table import Table

_CHANGE = re.compile(r"\s*`?(.+?)`?\s*=\s*(?:([-+]\d*\.?\d+)\s*%|(.+))\s*")
_MOST_PARTS = 10
_MARGIN = 0.02
"""How far past its training range, as a share of that range, an input still counts as inside."""


@dataclass(frozen=True)
class AppliedModel:
    formula: Formula
    rows: Ints
    inputs: dict[str, Floats]
    predicted: Floats
    actual: Floats
    """The measured target, which is NaN where it was not measured."""
    outside: dict[str, Mask]

    @property
    def error(self) -> float | None:
        known = self.actual > 0
        return float(np.abs(self.predicted[known] / self.actual[known] - 1).mean()) if known.any() else None


class InputRank(NamedTuple):
    name: str
    swing: float
    """By what share the prediction typically moves when the input is replaced by its mean."""
    elasticity: float
    """The prediction's relative change for a small relative change of the input alone."""


class Part(NamedTuple):
    name: str
    amount: float
    share: float


class WhatIf(NamedTuple):
    question: str
    before: float
    after: float
    """The mean prediction over the rows, before the change and after it."""
    low: float
    high: float
    """The least and greatest relative change that the formula and its variants give."""
    outside: dict[str, Mask]
    followers: list[str]
    """The inputs that moved with the frequency."""
    unused: list[str]
    """The changed inputs that the formula does not contain."""


def apply(formula: Formula, table: Table, rows: Ints) -> AppliedModel:
    """Apply the formula to those of the rows that succeeded, and for which it has a value."""
    name = table.experiment.name
    for needed in formula.sum.inputs:
        if needed not in table.names():
            raise PerfxError(f"The model needs {needed}, which {name} does not have.")
    units = {formula.target: formula.unit} | {n: given.unit for n, given in formula.inputs.items()}
    for column, unit in units.items():
        if column in table.names() and table.unit(column) != unit:
            theirs = table.unit(column) or "none"
            raise PerfxError(f"The model takes {column} in {unit or 'no unit'}, but {name} has {theirs}.")
    rows = rows[table.succeeded[rows]]
    columns = {n: table.numbers(n)[rows] if n in table.names() else np.full(len(rows), np.nan) for n in units}
    predicted = formula.sum.values(columns, len(rows))
    if not (known := np.isfinite(predicted)).any():
        raise PerfxError(f"No matching, successful point of {name} has all that the model needs.")
    inputs = {n: columns[n][known] for n in formula.inputs}
    actual = columns[formula.target][known]
    return AppliedModel(formula, rows[known], inputs, predicted[known], actual, _outside(formula, inputs))


def _outside(formula: Formula, inputs: Mapping[str, Floats]) -> dict[str, Mask]:
    found = {}
    for name in formula.sum.inputs:
        low, high = formula.inputs[name].low, formula.inputs[name].high
        margin = (high - low) * _MARGIN
        if (beyond := (inputs[name] < low - margin) | (inputs[name] > high + margin)).any():
            found[name] = beyond
    return found


def ranking(applied: AppliedModel) -> list[InputRank]:
    def moved(name: str, values: Floats) -> Floats:
        changed = applied.formula.sum.values(applied.inputs | {name: values}, len(values))
        return np.asarray(np.nan_to_num(changed / applied.predicted - 1))

    ranks = []
    for name in applied.formula.sum.inputs:
        values = applied.inputs[name]
        swing = np.median(np.abs(moved(name, np.full(len(values), values.mean()))))
        ranks.append(InputRank(name, float(swing), float(np.median(moved(name, values * 1.01))) * 100))
    return sorted(ranks, key=lambda rank: -rank.swing)


def parts(applied: AppliedModel) -> list[Part]:
    """What the mean prediction is made of, in parts that add up to it.

    A counter's part is what its terms add beyond their least values in these rows, and the rest is the base.
    A product of powers has no parts, and neither has a formula without counters.
    """
    formula, count = applied.formula, len(applied.rows)
    if formula.sum.log:
        return []
    scale = formula.sum.scale.values(applied.inputs, count)
    amounts: defaultdict[str, float] = defaultdict(float)
    for weight, term in formula.sum.terms:
        values = term.values(applied.inputs, count)
        counters = [name for name, _ in term.powers if name not in (*formula.settings, formula.frequency)]
        for name in counters:
            amounts[name] += weight * float(np.mean(scale * (values - values.min()))) / len(counters)
    if not amounts:
        return []
    ranked = sorted(amounts.items(), key=lambda item: -abs(item[1]))
    if len(ranked) >= _MOST_PARTS:
        ranked, rest = ranked[: _MOST_PARTS - 2], ranked[_MOST_PARTS - 2 :]
        ranked.append((f"{len(rest)} other counters", sum(amount for _, amount in rest)))
    total = float(applied.predicted.mean())
    named = [("base", total - sum(amounts.values())), *ranked]
    return [Part(name, amount, amount / total) for name, amount in named]


def what_if(applied: AppliedModel, question: str, columns: Sequence[str]) -> WhatIf:
    """`question` is `frequency=1.2GHz, l2_misses=-20%`. `columns` are all that it may name."""
    formula, count = applied.formula, len(applied.rows)
    known = {name.lower(): name for name in columns if name != formula.target}
    changed, unused = {}, []
    for part in question.split(","):
        if not (match := _CHANGE.fullmatch(part)) or float(match[2] or 0) < -100:
            raise PerfxError(f"Cannot read {part!r}. Write a what-if like frequency=1.2GHz or misses=-20%.")
        if not (name := known.get(match[1].lower())):
            raise PerfxError(f"No input is called {match[1]}. {did_you_mean(match[1], formula.inputs)}")
        if name not in formula.sum.inputs and name != formula.frequency:
            unused.append(name)
        if name in formula.inputs and match[2]:
            changed[name] = applied.inputs[name] * (1 + float(match[2]) / 100)
        elif name in formula.inputs:
            changed[name] = np.full(count, parse_quantity(match[3], formula.inputs[name].unit))
    following = _following(applied, changed[formula.frequency]) if formula.frequency in changed else {}
    for name, factor in following.items():  # A relative change comes on top, and a value stands as given.
        if name not in changed or np.ptp(changed[name]):
            changed[name] = changed.get(name, applied.inputs[name]) * factor
    inputs = applied.inputs | changed
    after = formula.sum.values(inputs, count)
    if not (after.mean() > 0):
        raise PerfxError(
            f"The formula gives no positive {formula.target} for {question}: that is too far out."
        )
    ratios = [
        one.values(inputs, count).mean() / one.values(applied.inputs, count).mean() - 1
        for one in (formula.sum, *formula.variants)
    ]
    return WhatIf(
        question,
        float(applied.predicted.mean()),
        float(after.mean()),
        float(np.nanmin(ratios)),
        float(np.nanmax(ratios)),
        _outside(formula, inputs),
        [name for name in following if name in formula.sum.inputs],
        unused,
    )


def _following(applied: AppliedModel, frequency: Floats) -> dict[str, Floats]:
    """Return the factor by which each input, such as the voltage or a rate, moves with the frequency."""
    if not frequency.min() > 0:
        raise PerfxError(f"{applied.formula.frequency} must be known and above zero.")
    old, new = np.log(applied.inputs[applied.formula.frequency]), np.log(frequency)
    factors = {}
    for name, given in applied.formula.inputs.items():
        if len(given.drift) > 1:
            along, logs = np.array(given.drift).T
            slope = np.polyfit(along, logs, 1)[0]
            # Past the ends it keeps its overall slope.
            ends = [np.interp(at, along, logs - slope * along) + slope * at for at in (old, new)]
            factors[name] = np.exp(ends[1] - ends[0])
    return factors

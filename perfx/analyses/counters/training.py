"""Training a model, and testing the whole method on rows that it has not seen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from perfx.analyses.counters.inputs import (
    FEWEST_GROUPS,
    complete_inputs,
    held_out_groups,
    input_names,
    roles_of,
    screen_inputs,
)
from perfx.analyses.counters.selection import select
from perfx.core.columns import Floats, Ints, Mask
from perfx.core.errors import PerfxError
from perfx.core.formula import Formula, Input, Sum
from perfx.core.text import counted
from perfx.stats.student import student_quantile
from perfx.tables.scope import Scope

FEWEST_ROWS = 12
MOST_TERMS = 200
_MOST_FITTED_ROWS = 5000
_MOST_FOLDS, _FOLDS_OF_ROWS = 30, 10
_VARIANTS_KEPT = 8


class TooFewRowsError(PerfxError):
    """The rows cannot support a model, though they may still rank its inputs."""

    def __init__(self, scope: Scope, inputs: int) -> None:
        super().__init__(
            f"Too few rows for a model: {len(scope.rows)} against {counted(inputs, 'input')}. Some "
            "formula would fit them by chance, and none could be tested. "
            f"Train on at least {FEWEST_ROWS} points."
        )
        self.scope = scope
        """The rows that have every input."""


@dataclass(frozen=True)
class TrainedModel:
    formula: Formula
    rows: Ints
    actual: Floats
    predicted: Floats
    """Each row is predicted by a model that was chosen and fitted without the row's group."""
    hold_out: str
    groups: int
    error_margin: float
    """Half the width of the error's 95% interval, over the groups."""
    baseline_error: float
    """The error of predicting the training rows' mean."""
    confident: bool
    """Whether the model beats the mean by more than chance."""
    usage: dict[str, float]
    """The share of the folds' formulas that use each input."""
    dropped: dict[str, str]
    notes: list[str]


def train(
    scope: Scope, patterns: Sequence[str] = (), hold_out: str = "", most: int = MOST_TERMS, seed: int = 0
) -> TrainedModel:
    """`seed` deals the groups into folds."""
    table, target = scope.table, scope.metric
    rows, inputs, unknown = complete_inputs(scope, input_names(scope, patterns))
    notes = list(scope.notes)
    if incomplete := len(scope.rows) - len(rows):
        notes.append(f"Left out: {counted(incomplete, 'point')} that lack an input.")
    if len(rows) < FEWEST_ROWS:
        raise TooFewRowsError(scope._replace(rows=rows, notes=notes), len(inputs))
    y = table.numbers(target)[rows]
    hold_out, groups = held_out_groups(table, rows, hold_out)
    _check_trainable(target, y, hold_out, groups)
    roles = roles_of(table, target, inputs)
    lowest = {name: float(values.min()) for name, values in inputs.items()}
    shuffled = np.random.default_rng(0).permutation(len(y))

    def fitted(using: Mask) -> Sum:
        some = np.sort(shuffled[using[shuffled]][:_MOST_FITTED_ROWS])
        return select(_at(inputs, some), y[some], groups[some], roles, lowest, most)

    count = int(groups.max()) + 1
    folds = _FOLDS_OF_ROWS if count > 4 * _MOST_FOLDS else _MOST_FOLDS
    fold = np.random.default_rng(seed).permutation(count)[groups] % folds
    predicted, means, variants = np.zeros(len(y)), np.zeros(len(y)), []
    for test in (fold == number for number in range(fold.max() + 1)):
        variants.append(fitted(~test))
        predicted[test] = variants[-1].values(_at(inputs, test), int(test.sum()))
        means[test] = y[~test].mean()
    predicted = np.where(np.isnan(predicted), means, predicted)
    errors, baseline = np.abs(predicted / y - 1), np.abs(means / y - 1)

    final, kept = fitted(np.ones(len(y), bool)), screen_inputs(inputs, y, roles)
    saved = variants[:: math.ceil(len(variants) / _VARIANTS_KEPT)]
    needed = {kept.frequency, *(name for one in (final, *saved) for name in one.inputs)}
    alike = groups if hold_out != "uid" else np.zeros(len(y), int)
    source = "@".join(filter(None, (table.experiment.name, scope.version)))
    formula = Formula(
        target=target,
        unit=table.unit(target),
        sum=final,
        variants=tuple(saved),
        inputs={
            name: Input(
                lowest[name], float(v.max()), table.unit(name), _drift(v, inputs.get(kept.frequency), alike)
            )
            for name, v in inputs.items()
            if name in needed
        },
        frequency=kept.frequency,
        settings=tuple(filter(None, (*roles.frequencies, *roles.voltages, roles.duration))),
        error=float(errors.mean()),
        trained_on=f"{counted(len(y), 'point')} of {source}",
        host=table.where_measured(int(rows[0])),
    )
    return TrainedModel(
        formula,
        rows,
        y,
        predicted,
        hold_out,
        count,
        _margin_of_error(errors, groups),
        float(baseline.mean()),
        _clearly_less(errors, baseline, groups),
        {name: float(np.mean([name in one.inputs for one in variants])) for name in final.inputs},
        unknown | kept.dropped,
        notes,
    )


def _check_trainable(target: str, y: Floats, hold_out: str, groups: Ints) -> None:
    if y.min() <= 0:
        raise PerfxError(f"Errors are relative, so {target} must be above zero. Filter out the other rows.")
    if np.ptp(y) <= 1e-12 * y.max():
        raise PerfxError(f"{target} is the same in every row, so there is nothing to model.")
    if groups.max() + 1 < FEWEST_GROUPS:
        raise PerfxError(
            f"Holding out {hold_out} needs at least {FEWEST_GROUPS} of its values, and there are "
            f"{groups.max() + 1}. Hold out another dimension, or uid for single rows."
        )


def _at(inputs: Mapping[str, Floats], rows: Ints | Mask) -> dict[str, Floats]:
    return {name: values[rows] for name, values in inputs.items()}


def _margin_of_error(values: Floats, groups: Ints) -> float:
    """Return half the width of the mean's 95% interval, where only whole groups are independent."""
    sums = np.bincount(groups, values - values.mean())
    student = student_quantile(len(sums) - 1, 0.05)
    return float(student * np.sqrt(sums @ sums * len(sums) / (len(sums) - 1)) / len(values))


def _clearly_less(errors: Floats, baseline: Floats, groups: Ints) -> bool:
    """Judge by each group's relative gain, so that one odd workload can neither make nor break it."""
    own, other = np.bincount(groups, errors), np.bincount(groups, baseline)
    gains = (other - own) / (other + own + 1e-300)
    return bool(own.sum() < other.sum() and gains.mean() > _margin_of_error(gains, np.arange(len(gains))))


def _drift(values: Floats, frequency: Floats | None, groups: Ints) -> tuple[tuple[float, float], ...]:
    """Return how the input's logarithm moves with the frequency's, within a workload."""
    if frequency is None or values is frequency or (values > 0).mean() < 0.5:
        return ()
    known = values > 0
    logs, along = np.log(values[known]), np.log(frequency[known])
    groups = np.unique(groups[known], return_inverse=True)[1]
    step = np.unique(np.round(along / (np.ptp(along) or 1) * 24), return_inverse=True)[1]
    counts, effects = np.bincount(step), np.zeros(step.max() + 1)
    for _ in range(20):  # Workloads need not all have every frequency.
        own = np.bincount(groups, logs - effects[step]) / np.bincount(groups)
        effects = np.bincount(step, logs - own[groups]) / counts
    # Counts near zero jump by large factors, which would sway a mean.
    effects = np.array([np.median((logs - own[groups])[step == number]) for number in range(len(counts))])
    return tuple(zip((np.bincount(step, along) / counts).tolist(), effects.tolist(), strict=True))

"""Steps: the lasting changes of level in a history, each with its size.

The thresholds are in deviations of the history's own noise. `benchmarks/steps.py` judges a change to one.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Floats
from perfx.stats.comparison import TOLERANCE
from perfx.stats.steps_levels import Grid, fitted_levels
from perfx.stats.steps_noise import FEWEST_VERSIONS, Series, median, noise_of
from perfx.stats.student import ALPHA, student_quantile

SHORT = 10
"""A history of fewer versions shows little of how much whole runs differ."""
_NEAR, _NEAREST = 40, 8
"""A step's size comes from at most this many versions on each side: the fewer where the level drifts."""
_NEWEST = 4
"""A level of up to this many versions at either end is too short for `fitted_levels` to be sure to find."""
_PLAIN = 8
"""A change of this many deviations is reported even if it is below the tolerance."""
_SMALL = 2.5
"""A change of fewer deviations may be a slow wave, so it must fit better than a curve does."""
_SUSPECT = 3.5
"""A newest value is not remarked on within this many deviations of its level."""
_MARGIN, _MARGIN_ON_SLOPE = 2.0, 25.0
"""By how many variances a step must fit better than drift does: more where the levels themselves slope."""
_SLOPED = 3.0
"""The levels slope if giving them a slope improves the fit by this many variances."""
_USUAL = 3
"""Normal noise hardly ever goes beyond this many deviations. A value that does is an outlier or a change."""
_PLAIN_JUMP = 4.5
"""Among too few values to fit, neighbours this many deviations apart are a step: 3.2 of their difference."""
_LEAST_RECORD = 2.5
"""Noise is taken to have strayed this many deviations, though a history may be too short to have shown it."""
_RECORD_MARGIN, _RECORD_DECAY = 12, 1.2
"""A record among n values is soon broken by chance, so new values must clear it by 12 / n ** 1.2 more."""
_SUSPECT_IF_SHORT = 2
"""A short history cannot show how rare an outlier is, so a newest value is remarked on sooner."""
_AS_FAR, _RARE = 0.8, 200
"""A newest value is unusual if at most one in `_RARE` of the others strayed this share of its distance."""
_DRIFT = 2.5
"""A level drifts if its halves are this many standard errors apart, as noise sets about one in a hundred."""
_LEAST_FREEDOM = 4
"""Fewer degrees of freedom would widen a short history's intervals until no step could clear them."""


class Step(NamedTuple):
    """`shift` is the new level less the old, and the 95% interval reaches `reach` to each side of it."""

    place: int
    """The place of the first value at the new level."""
    shift: float
    reach: float
    start: int
    end: int
    """The values from `start` up to `end` are those that the size comes from."""


class Findings(NamedTuple):
    steps: list[Step]
    deviation: float | None
    """The usual size of the noise. None where there are too few values to look for steps."""
    suspect: float = 0.0
    """How far the newest value lies from its level, if that is unusually far and yet not a step."""


def find_steps(histories: Sequence[Series]) -> list[Findings]:
    """What is found in each history. They do not affect each other, but are searched quicker together."""
    deviations = [noise_of(series) for series in histories]
    grids = {
        number: Grid(series.values, deviation)
        for number, (series, deviation) in enumerate(zip(histories, deviations, strict=True))
        if deviation and len(series.values) >= FEWEST_VERSIONS
    }
    levels = dict(zip(grids, fitted_levels(list(grids.values())), strict=True))
    return [
        _findings(series, deviations[number], levels.get(number, series.values))
        for number, series in enumerate(histories)
    ]


def _findings(series: Series, deviation: float | None, levels: Floats) -> Findings:
    """`levels` are the fitted ones, or the values themselves where those are exact or too few to fit."""
    values, errors = series
    if deviation is None:
        return Findings([], None)
    places = (np.flatnonzero(np.diff(levels)) + 1).tolist()
    if not deviation:
        return Findings([Step(i, float(values[i] - values[i - 1]), 0.0, i - 1, i + 1) for i in places], 0.0)

    if len(values) < FEWEST_VERSIONS:
        places = [i for i in places if abs(values[i] - values[i - 1]) > _PLAIN_JUMP * deviation]
    else:
        places += _newest_change(values, places, deviation)
        if series.sampled:  # Without samples, an odd first value is too often a cold start.
            mirrored = [len(values) - place for place in reversed(places)]
            places[:0] = [len(values) - i for i in _newest_change(values[::-1], mirrored, deviation)]
    steps = []
    edges = [0, *places, len(values)]
    for start, place, end in zip(edges, places, edges[2:], strict=False):
        step = _sized(values, max(start, place - _NEAR), place, min(end, place + _NEAR), deviation, errors)
        matters = abs(step.shift) >= min(TOLERANCE, _PLAIN * deviation) and abs(step.shift) > step.reach
        if matters and _is_abrupt(values[start:end], levels[start:end], place - start, deviation):
            steps.append(_without_drift(step, values, deviation, errors))
    return Findings(steps, deviation, _suspect(values, edges, deviation))


def _newest_change(values: Floats, places: list[int], deviation: float) -> list[int]:
    """Where the last few values left their level by more than any value has strayed before, if they did."""
    edges = [0, *places]
    strayed = [np.abs(values[a:b] - median(values[a:b])).max() for a, b in pairwise(edges)]
    level = values[edges[-1] :]
    for count in range(min(_NEWEST, len(level) - 2), 0, -1):
        centre = median(level[:-count])
        away = level[-count:] - centre
        least = max(away.min(), -away.max())
        earlier = len(values) - count
        if least > _USUAL * deviation:
            # The fewer values have left, and the fewer came before, the further they must go.
            record = max([*strayed, np.abs(level[:-count] - centre).max(), _LEAST_RECORD * deviation])
            if least > record * (1 + (1 + _RECORD_MARGIN / earlier**_RECORD_DECAY) / count):
                return [earlier]
    return []


def _suspect(values: Floats, edges: list[int], deviation: float) -> float:
    """How far the newest value is from its level, if hardly any other was ever so far, or else 0."""
    level = values[edges[-2] : -1][-_NEAR:]
    away = float(values[-1] - median(level)) if len(level) else 0.0
    if len(values) < SHORT:
        return away if abs(away) > _SUSPECT_IF_SHORT * deviation else 0.0
    if abs(away) <= _SUSPECT * deviation:
        return 0.0
    strays = np.concatenate([values[a:b] - median(values[a:b]) for a, b in pairwise(edges)])[:-1]
    as_far = np.count_nonzero(strays / away > _AS_FAR)
    return away if as_far <= len(values) // _RARE else 0.0


def _without_drift(step: Step, values: Floats, deviation: float, errors: Floats | None) -> Step:
    """Where a level drifts, the step is sized on its nearest versions, if those are enough to show it."""
    start, place, end = step.start, step.place, step.end
    if not (_drifts(values[start:place], deviation) or _drifts(values[place:end], deviation)):
        return step
    near = _sized(values, max(start, place - _NEAREST), place, min(end, place + _NEAREST), deviation, errors)
    return near if near.shift * step.shift > 0 and abs(near.shift) > near.reach else step


def _drifts(level: Floats, deviation: float) -> bool:
    """Whether the two halves of a level are further apart than noise would set them."""
    if len(level) <= _NEAREST:
        return False
    centre = median(level)
    usual = level[np.abs(level - centre) <= _USUAL * deviation]
    half = len(usual) // 2
    return bool(
        half and abs(usual[:half].mean() - usual[half:].mean()) > _DRIFT * deviation * math.sqrt(2 / half)
    )


def _sized(values: Floats, start: int, place: int, end: int, deviation: float, errors: Floats | None) -> Step:
    """Hodges and Lehmann's estimate, with the wider of two intervals."""
    before, after = values[start:place], values[place:end]
    differences = np.sort(after[:, None] - before, axis=None)
    shift = median(differences)
    quantile = float(student_quantile(max(_LEAST_FREEDOM, min(len(values), _NEAR) // 2), ALPHA))
    variance = 0.0
    for side in (slice(start, place), slice(place, end)):
        own = 0.0 if errors is None else median(np.fmax(errors[side], 0))
        variance += max(deviation, own) ** 2 / (side.stop - side.start)
    reach = quantile * math.sqrt(variance)
    # Mann and Whitney's interval assumes nothing of the noise's shape, but needs a few values on each side.
    excluded = int(len(differences) / 2 - quantile * math.sqrt(len(differences) * (end - start + 1) / 12))
    if excluded >= 0:
        reach = max(reach, shift - differences[excluded], differences[-1 - excluded] - shift)
    return Step(place, shift, float(reach), start, end)


def _is_abrupt(values: Floats, levels: Floats, place: int, deviation: float) -> bool:
    """Whether two levels describe the values better than a slope does, which would be drift."""
    jump = abs(levels[place] - levels[place - 1])
    # Outliers and other modes say nothing either way.
    usual = np.flatnonzero(np.abs(values - levels) <= _USUAL * deviation)
    if len(usual) < SHORT or not jump:
        return True
    degree = 3 if jump < _SMALL * deviation else 1
    powers = np.vander(usual / len(values) - 0.5, degree + 1)
    sides = np.column_stack([usual < place, usual >= place]).astype(float)
    off_slope, off_levels = (_misfit(terms, values[usual] - levels[0]) for terms in (powers, sides))
    off_both = _misfit(np.column_stack([sides, powers[:, -2]]), values[usual] - levels[0])
    variance = off_both / len(usual)
    sloped = off_levels - off_both > _SLOPED * variance
    return off_slope - off_levels > _MARGIN * variance and (
        not sloped or off_slope - off_both > _MARGIN_ON_SLOPE * variance
    )


def _misfit(terms: Floats, values: Floats) -> float:
    residuals = values - terms @ np.linalg.lstsq(terms, values)[0]
    return float(residuals @ residuals)

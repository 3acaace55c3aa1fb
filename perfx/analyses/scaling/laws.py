"""The law that a series follows, its rivals, and predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from perfx.analyses.scaling.fitting import Fits, Fitter
from perfx.analyses.scaling.forms import AMDAHL, UNIVERSAL, formula, shape_values, term_values
from perfx.analyses.scaling.search import search
from perfx.core.columns import Floats, Ints
from perfx.core.errors import PerfxError

FEWEST_VALUES = 4
"""A parameter needs two values to fit a constant and a term, one to leave out and one to tell forms apart."""
NORMAL_FORM, AMDAHLS, UNIVERSAL_LAW = "normal form", "Amdahl's law", "universal scalability law"
_MOST_POINTS = 256
_WORST_ERROR = 0.5
_DRAWS = 4000
_TEMPERING = 1.3


class Law(NamedTuple):
    name: str
    formula: str
    error: float
    """The mean relative error of points left out one at a time."""
    figures: dict[str, float]
    """What the coefficients mean, such as the serial fraction."""


class Prediction(NamedTuple):
    at: tuple[float, ...]
    value: float
    low: float
    high: float
    """A 95% interval for a new measurement, over all the forms that the points allow. It may be infinite."""


@dataclass(frozen=True)
class ScalingModel:
    laws: list[Law]
    """The chosen law comes first, and its rivals follow."""
    chosen: Fits
    plausible: list[Fits]
    fitter: Fitter
    inverted: bool
    """Whether the laws are of one over the metric, as for a throughput."""

    def values(self, points: Floats) -> Floats:
        values = self.chosen.coefficients[0] @ term_values(self.chosen.forms[0], shape_values(points))
        if self.fitter.positive:
            values = np.where(values > 0, values, np.nan)
        return np.asarray(1 / values if self.inverted else values)

    def predict(self, at: Sequence[float]) -> Prediction:
        point = np.array([at], float)
        shapes, centres, errors, freedoms = shape_values(point), [], [], []
        for fits in self.plausible:
            terms = term_values(fits.forms, shapes)[:, :, 0]
            centre = (terms * fits.coefficients).sum(axis=1)
            leverage = (np.einsum("fj,fjk->fk", terms, fits.covariance_root) ** 2).sum(axis=1)
            centres.append(centre)
            errors.append(np.sqrt(fits.variance * (leverage + self.fitter.scale_at(centre) ** 2)))
            freedoms.append(np.full(len(centre), len(self.fitter.values) - fits.forms.shape[1]))
        random = np.random.default_rng(0)
        # Cross-validation is surer of its favourite than new points warrant, so its rivals get more say.
        probabilities = _probabilities(self.plausible, tempering=_TEMPERING)
        drawn = random.choice(len(probabilities), _DRAWS, p=probabilities)
        centre, error, freedom = (np.concatenate(part)[drawn] for part in (centres, errors, freedoms))
        if not self.fitter.values.any():  # Zeros give no scale for an error.
            error[:] = 0
        low, high = np.quantile(centre + error * random.standard_t(freedom), (0.025, 0.975)).tolist()
        if self.fitter.positive:
            low = max(low, 0.0)
        if self.inverted:
            low, high = (1 / end if end > 0 else np.inf for end in (high, low))
        value = float(self.values(point)[0])
        return Prediction(tuple(at), value, min(low, value), max(high, value))


def fit_model(
    points: Floats, values: Floats, standard_errors: Floats, names: Sequence[str], *, inverted: bool = False
) -> ScalingModel:
    """`points` has a column per name. Raises `PerfxError` where they support no law."""
    for name, column in zip(names, points.T, strict=True):
        if (distinct := len(np.unique(column))) < FEWEST_VALUES:
            raise PerfxError(
                f"A law needs at least {FEWEST_VALUES} values of {name}, and there are {distinct}."
            )
    if len(values) > _MOST_POINTS:
        inner = np.random.default_rng(0).choice(len(values), _MOST_POINTS, replace=False)
        kept = np.unique(np.r_[inner, points.argmin(axis=0), points.argmax(axis=0)])
        points, values, standard_errors = points[kept], values[kept], standard_errors[kept]
    inverted = inverted and bool(values.min() > 0)
    fitter = (
        Fitter(points, 1 / values, standard_errors / values**2)
        if inverted
        else Fitter(points, values, standard_errors)
    )
    plausible = [fits for fits in search(fitter) if len(fits.merit)]
    chosen = _most_central(plausible)
    if chosen.error[0] > _WORST_ERROR:
        raise PerfxError(f"No law fits: the best misses left-out points by {chosen.error[0]:.0%}.")
    return ScalingModel(
        _laws(fitter, chosen, plausible, names, inverted), chosen, plausible, fitter, inverted
    )


def _laws(
    fitter: Fitter, chosen: Fits, plausible: list[Fits], names: Sequence[str], inverted: bool
) -> list[Law]:
    """Return the chosen law, then the best of each other kind that can describe the points."""
    named = (AMDAHL, UNIVERSAL) if len(names) == 1 else ()
    rivals = [fitter.fit(form[None]) for form in named if len(form) + 1 < len(fitter.values)]
    general = [fits.take(np.array([row])) for fits in plausible for row in range(min(2, len(fits.merit)))]
    by_name: dict[str, Law] = {}
    for fits in (chosen, *rivals, *sorted(general, key=lambda fits: -fits.merit[0])):
        law = _law(fits, names, inverted)
        if law.name != NORMAL_FORM or not any(fits is rival for rival in rivals):
            by_name.setdefault(law.name, law)
    if len(rivals) == len(named) and (amdahl := by_name.get(AMDAHLS)):
        # Where the best coherence cost would be negative, the best possible one is none.
        figures = {"contention": amdahl.figures["serial_fraction"], "coherence": 0.0}
        by_name.setdefault(UNIVERSAL_LAW, amdahl._replace(name=UNIVERSAL_LAW, figures=figures))
    return list(by_name.values())


def _probabilities(groups: list[Fits], tempering: float = 1) -> Floats:
    merit = np.concatenate([fits.merit for fits in groups])
    odds = np.exp((merit - merit.max()) / tempering)
    return np.asarray(odds / odds.sum())


def _most_central(groups: list[Fits]) -> Fits:
    """Choose the form that stays nearest to the other likely ones beyond the data, where they part."""
    probabilities = _probabilities(groups)
    beyond = np.concatenate([fits.beyond for fits in groups])
    likely = np.flatnonzero(probabilities >= probabilities.max() / 20)
    gaps = np.abs(beyond[likely, None] - beyond) / (np.abs(beyond[likely, None]) + np.abs(beyond) + 1e-300)
    regret = gaps.sum(axis=2) @ probabilities
    # Take the likeliest of those that do about as well.
    near = likely[regret <= regret.min() * 1.05 + 1e-3]
    choice = int(near[probabilities[near].argmax()])
    group, row = [(fits, row) for fits in groups for row in range(len(fits.merit))][choice]
    return group.take(np.array([row]))


def _law(fits: Fits, names: Sequence[str], inverted: bool) -> Law:
    form, coefficients = fits.forms[0], fits.coefficients[0]
    text = formula(form, coefficients, names)
    name, figures = _identify_law(form, coefficients)
    return Law(name, f"1 / ({text})" if inverted else text, float(fits.error[0]), figures)


def _identify_law(form: Ints, coefficients: Floats) -> tuple[str, dict[str, float]]:
    """Amdahl: T(1) · (s + (1 − s) / x). Gunther: T(1) · (1 + σ (x − 1) + κ x (x − 1)) / x."""
    by_shape = dict(zip(form[:, 0].tolist(), coefficients.tolist(), strict=True))
    constant, shared, growing = (by_shape.get(int(shape), 0.0) for shape in UNIVERSAL[:, 0])
    at_one = constant + shared + growing
    is_named_law = form.shape[1] == 1 and by_shape.keys() <= set(UNIVERSAL[:, 0].tolist())
    if not is_named_law or shared <= 0 or growing < 0 or constant + growing < 0:
        return NORMAL_FORM, {}
    if not growing:
        limit = {"speedup_limit": at_one / constant} if constant else {}
        return AMDAHLS, {"serial_fraction": constant / at_one, **limit}
    figures = {"contention": (constant + growing) / at_one, "coherence": growing / at_one}
    return UNIVERSAL_LAW, {**figures, "fastest_at": (shared / growing) ** 0.5}

"""Fitting and cross-validating thousands of forms at once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from perfx.analyses.scaling.forms import COSTS, INVERSE, UNIVERSAL, shape_values, term_values
from perfx.core.columns import Floats, Ints

_LEAST_NOISE = 1e-5
"""No measurement is more exact than this share, so finer agreement earns a form nothing."""
_COST_OF_TERM, _COST_OF_SIGN = 1.0, 3.0
_COMPARED_AT, _POSITIVE_AT = (2, 8), (2, 8, 64)
"""Multiples of the largest point, where laws are compared, and where a law must still be positive."""
_STEADY_NOISE = 0.4
"""Noise that grows more slowly than this power of the value is not relative."""


class Fits(NamedTuple):
    """Forms with equally many terms. Each field has a row per form."""

    forms: Ints
    coefficients: Floats
    covariance_root: Floats
    """The coefficients' covariance is this matrix, times its transpose, times the variance."""
    variance: Floats
    error: Floats
    """The mean relative error of points left out one at a time."""
    merit: Floats
    """The log of the left-out points' predicted density, less the form's cost."""
    beyond: Floats
    """The form's values past the largest point."""

    def take(self, rows: Ints) -> "Fits":
        return Fits._make(field[rows] for field in self)

    def best(self, count: int) -> "Fits":
        order = np.argsort(-self.merit, kind="stable")[:count]
        return self.take(order[np.isfinite(self.merit[order])])


@dataclass
class Fitter:
    """Errors are relative where all values are positive, so that small points count as much as large ones."""

    points: Floats
    values: Floats
    standard_errors: Floats
    """Each value's standard error where repeats show it, and else NaN."""

    def __post_init__(self) -> None:
        self.positive = bool(self.values.min() > 0)
        self._size = float(np.abs(self.values).max()) or 1.0
        self._power = _noise_power(self.values, self.standard_errors) if self.positive else 0
        self.scale = self.scale_at(self.values)
        known = (self.standard_errors / self.scale)[np.isfinite(self.standard_errors)]
        self._floor = max(float(np.mean(known**2)) if len(known) else 0, _LEAST_NOISE**2)
        self.shapes = shape_values(self.points)
        self._far = shape_values(np.outer(_POSITIVE_AT, self.points.max(axis=0)))

    def scale_at(self, values: Floats) -> Floats:
        """Return the size against which the error of each value is measured."""
        return np.asarray(np.abs(values / self._size) ** self._power * self._size)

    def fit(self, forms: Ints) -> Fits:
        count = len(self.values)
        with np.errstate(all="ignore"):
            basis, covariance_root = _orthonormalised(term_values(forms, self.shapes) / self.scale)
            target = self.values / self.scale
            along = basis @ target
            residuals = target - np.einsum("fkn,fk->fn", basis, along)
            coefficients = np.einsum("fjk,fk->fj", covariance_root, along)
            slack = np.maximum(1 - np.einsum("fkn,fkn->fn", basis, basis), 1e-12)
            squares = (residuals**2 / slack).sum(axis=1)
            variance = np.maximum(squares / count, self._floor)
            merit = (
                -squares / variance / 2 - (count - 1) / 2 * np.log(variance) + np.log(slack).sum(axis=1) / 2
            )
            beyond = np.einsum("fkn,fk->fn", term_values(forms, self._far), coefficients)
            merit -= _costs(forms) + _COST_OF_SIGN * (coefficients < 0).sum(axis=1)
            usable = np.isfinite(merit) & ((beyond > 0).all(axis=1) | (not self.positive))
            error = np.abs(residuals / slack / (target if self.positive else 1)).mean(axis=1)
        merit = np.where(usable, merit, -np.inf)
        return Fits(
            forms, coefficients, covariance_root, variance, error, merit, beyond[:, : len(_COMPARED_AT)]
        )


def _noise_power(values: Floats, standard_errors: Floats) -> float:
    """Return 1 for relative noise, or 0.5 where noise barely grows, since lack of fit still grows then."""
    known = standard_errors > 0
    rises, runs = (
        np.subtract.outer(logs, logs) for logs in (np.log(standard_errors[known]), np.log(values[known]))
    )
    apart = runs > np.log(4)
    return 0.5 if apart.sum() >= 3 and np.median(rises[apart] / runs[apart]) < _STEADY_NOISE else 1


def _costs(forms: Ints) -> Floats:
    """A shape that an earlier term has already paid for is cheap, and the universal law's costs no more."""
    costs = COSTS[forms]
    if forms.shape[1:] == UNIVERSAL.shape:
        costs[(np.sort(forms, axis=1) == np.sort(UNIVERSAL, axis=0)).all(axis=(1, 2))] = COSTS[INVERSE] / 2
    for term in range(1, forms.shape[1]):
        again = (forms[:, :term] == forms[:, term, None]).any(axis=1)
        costs[:, term] = np.where(again, np.minimum(costs[:, term], _COST_OF_TERM), costs[:, term])
    return np.asarray(costs.sum(axis=(1, 2)) + _COST_OF_TERM * forms.any(axis=2).sum(axis=1))


def _orthonormalised(columns: Floats) -> tuple[Floats, Floats]:
    """Apply Gram–Schmidt in place, and also return the inverse of its triangle. LAPACK is slower here."""
    forms, terms, _ = columns.shape
    inverse = np.tile(np.eye(terms), (forms, 1, 1))
    for k in range(terms):
        column = columns[:, k]
        size = np.sqrt(np.einsum("fn,fn->f", column, column))
        for j in range(k):
            overlap = np.einsum("fn,fn->f", columns[:, j], column)[:, None]
            column -= overlap * columns[:, j]
            inverse[:, :, k] -= overlap * inverse[:, :, j]
        length = np.sqrt(np.einsum("fn,fn->f", column, column))
        length[length < size * 1e-9] = np.nan
        column /= length[:, None]
        inverse[:, :, k] /= length[:, None]
    return columns, inverse

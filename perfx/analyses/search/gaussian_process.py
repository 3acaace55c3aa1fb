"""A Gaussian process that learns which groups of coordinates matter.

The formulas are those of Rasmussen and Williams, Gaussian Processes for Machine Learning, chapters 2 and 5.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from perfx.analyses.search.features import Features
from perfx.core.columns import Floats, Ints

_SPREAD = 1.4
"""The prior's standard deviation of each weight's logarithm."""
_SIGNAL = 0.7
_NOISE, _NOISE_SPREAD, _LEAST_NOISE = -4.0, 1.5, 1e-5
_RATE, _LONGEST_STEP = 0.15, 0.7
_JITTER = 0.3
"""At 1 the weights sample their posterior, and at 0 they climb to its peak."""
_MOST_MODELLED = 160
"""The model's cost grows with the cube of its points."""


class _Fit(NamedTuple):
    scale: Floats
    known: Floats
    """The scaled coordinates of the points."""
    level: float
    alpha: Floats
    whitener: Floats
    """The inverse of the covariance's Cholesky factor."""


class GaussianProcess:
    """Its weights never settle, but wander about the peak of their posterior from one fit to the next.

    A few points support many explanations, and settling on one is how a search gets stuck.
    """

    _fit: _Fit

    def __init__(self, features: Features, random: np.random.Generator) -> None:
        self._features, self._random = features, random
        # The logarithms of the groups' weights, the signal's variance and the noise's.
        self._prior = np.r_[features.prior, _SIGNAL, _NOISE]
        self._spread = np.r_[np.full(len(features.prior), _SPREAD), 1.0, _NOISE_SPREAD]
        self._logs = self._prior.copy()
        self._steepness = np.ones(len(self._prior))

    def fit(self, points: Ints, values: Floats, steps: int) -> None:
        """The values have a deviation of about 1. Each step is one of preconditioned Langevin dynamics.

        Where there are too many points, half the room is filled with the lowest and the rest at random.
        """
        if len(points) > _MOST_MODELLED:
            order = np.lexsort((self._random.random(len(values)), values))
            self._random.shuffle(order[_MOST_MODELLED // 2 :])
            points, values = points[order[:_MOST_MODELLED]], values[order[:_MOST_MODELLED]]
        coordinates = self._features.of(points).astype(float)
        for _ in range(steps):
            slope = self._condition(coordinates, values) - (self._logs - self._prior) / self._spread**2
            self._steepness = 0.9 * self._steepness + 0.1 * slope**2
            rate = _RATE / np.sqrt(self._steepness + 0.3)
            self._logs += np.clip(rate * slope, -_LONGEST_STEP, _LONGEST_STEP)
            self._logs += _JITTER * np.sqrt(2 * rate) * self._random.standard_normal(len(rate))
        self._condition(coordinates, values)

    def predict(self, points: Ints) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation at each point."""
        fit, signal = self._fit, float(np.exp(self._logs[-2]))
        covariance = signal * _matern(_squared_distances(self._scaled(points), fit.known))[0]
        explained = np.square(covariance @ fit.whitener.T).sum(axis=1)
        return fit.level + covariance @ fit.alpha, np.sqrt(np.maximum(signal - explained, 1e-6))

    def correlation_between(self, points: Ints, others: Ints) -> Floats:
        """Return the correlation of each of `points` with each of `others`."""
        return _matern(_squared_distances(self._scaled(points), self._scaled(others)))[0]

    def _scaled(self, points: Ints) -> Floats:
        return self._features.of(points) * self._fit.scale

    def _condition(self, coordinates: Floats, values: Floats) -> Floats:
        """Condition the process on the values, and return the slope of the log likelihood."""
        group, (signal, noise) = self._features.group, np.exp(self._logs[-2:])
        scale = np.exp(self._logs[group] / 2)
        known = coordinates * scale
        correlation, decline = _matern(_squared_distances(known, known))
        covariance = signal * correlation + (noise + _LEAST_NOISE) * np.eye(len(known))
        whitener = dtrtri(dpotrf(covariance, lower=1)[0], lower=1)[0]
        precision = whitener.T @ whitener
        level = float(precision.sum(axis=0) @ values / precision.sum())
        alpha = precision @ (values - level)
        single = [array.astype(np.float32) for array in (scale, known, alpha, whitener)]
        self._fit = _Fit(single[0], single[1], level, single[2], single[3])

        surprise = np.outer(alpha, alpha) - precision
        pull = surprise * decline * signal
        slopes = pull.sum(axis=1) @ known**2 - (pull @ known * known).sum(axis=0)
        variances = signal * (surprise * correlation).sum() / 2, noise * np.trace(surprise) / 2
        return np.concatenate([np.bincount(group, slopes), variances])


def _squared_distances(a: Floats, b: Floats) -> Floats:
    squares: Floats = np.square(a).sum(axis=1)[:, None] + np.square(b).sum(axis=1) - 2 * a @ b.T
    return np.maximum(squares, 0)


def _matern(squares: Floats) -> tuple[Floats, Floats]:
    """Matérn's 5/2 correlation, and its derivative by the squared distance."""
    distance = np.sqrt(5 * squares)
    decay = np.exp(-distance)
    near = (1 + distance) * decay
    return near + squares * decay * (5 / 3), near * (-5 / 6)

"""A sparse model of a partly sampled space: a sum of products of one-factor functions, chosen greedily.

This is the adaptive polynomial chaos expansion of sensitivity analysis, with indicators for categories.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from perfx.analyses.effects.factors import Factor
from perfx.core.columns import Floats, Ints

_MOST_ROWS = 3000
_MOST_TERMS = 200
_MOST_DEGREE = 10
_MOST_CATEGORIES = 100
_MOST_PAIRED = 300
"""This many functions may enter a product before they have entered alone."""
_TRIED_AT_ONCE = 24

Term = tuple[int, ...]
"""A term is the positions of the functions that it multiplies."""


class Surrogate:
    def __init__(self, factors: Sequence[Factor], y: Floats) -> None:
        rows = np.random.default_rng(0).permutation(len(y))[:_MOST_ROWS]
        parts = [_functions(factor, rows) for factor in factors]
        self._functions = np.vstack(parts)
        self._owner = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        self.y = y[rows] - y[rows].mean()
        self.terms: list[Term] = [()]
        self._orthonormal = np.full((1, len(rows)), len(rows) ** -0.5)
        self._residual = self.y
        while self._grow():
            pass

    @property
    def unexplained(self) -> float:
        """The share of variance that the model misses, on points left out one at a time."""
        leverage = (self._orthonormal**2).sum(axis=0)
        seen = leverage < 1 - 1e-9
        errors = self._residual[seen] / (1 - leverage[seen])
        return min(1.0, float(np.mean(errors**2) / self.y.var())) if self.y.any() else 1.0

    def factors_in(self, term: Term) -> frozenset[int]:
        return frozenset(self._owner[list(term)].tolist())

    def loss_without(self, factor: int) -> Floats:
        """Return, for each point, the part of the fit that no other factor can stand in for."""
        return self._loss(lambda term: [tuple(part for part in term if self._owner[part] != factor)])

    def loss_without_pair(self, pair: frozenset[int]) -> Floats:
        """Return, for each point, the part of the fit that the two factors cannot give by adding up."""
        return self._loss(lambda term: [term[:1], term[1:]] if self.factors_in(term) == pair else [term])

    def _loss(self, reduce: Callable[[Term], list[Term]]) -> Floats:
        terms = list(dict.fromkeys(reduced for term in self.terms for reduced in reduce(term)))
        if terms == self.terms:
            return np.zeros(len(self.y))
        design, fit = self._columns(terms), self.y - self._residual
        gram = design @ design.T
        gram[np.diag_indices_from(gram)] += 1e-9 * len(fit)
        return np.asarray(fit - np.linalg.solve(gram, design @ fit) @ design)

    def _columns(self, terms: Sequence[Term]) -> Floats:
        return np.array([self._functions[list(term)].prod(axis=0) for term in terms])

    def _grow(self) -> bool:
        count, before = len(self.y), len(self.terms)
        for term, threshold in self._candidates():
            left, freedom = self._residual @ self._residual, count - len(self.terms) - 1
            if len(self.terms) >= min(_MOST_TERMS, count // 2 + 1) or left < 1e-4 * (self.y @ self.y):
                return False
            column = self._columns([term])[0]
            new = column - (self._orthonormal @ column) @ self._orthonormal
            if (length := np.linalg.norm(new)) < 1e-6 * math.sqrt(count):
                continue
            gain = (new @ self._residual / length) ** 2
            # The likelihood ratio, which unlike t² keeps its meaning when few points are left.
            if gain > left * -math.expm1(-threshold / freedom):
                self.terms.append(term)
                self._orthonormal = np.vstack([self._orthonormal, new / length])
                self._residual = self._residual - new * (new @ self._residual) / length**2
        return len(self.terms) > before

    def _candidates(self) -> list[tuple[Term, float]]:
        """Return the likeliest next terms, each with the chi-square that the best of so many must beat."""
        functions = self._functions
        strongest = np.argsort(-np.abs(functions @ self.y))[:_MOST_PAIRED].tolist()
        parents = list(dict.fromkeys([*self.terms, *((part,) for part in strongest)]))
        columns = self._columns(parents).astype(np.float32)
        narrow = functions.astype(np.float32)
        squares = np.maximum(columns**2 @ (narrow**2).T, 1e-6)
        gains = ((columns * self._residual.astype(np.float32)) @ narrow.T) ** 2 / squares
        for place, parent in enumerate(parents):
            for owner in self.factors_in(parent):
                gains[place, self._owner == owner] = 0
        thresholds = np.full(len(parents), 2 * math.log(gains.size) + 4)
        thresholds[0] = 2 * math.log(len(functions)) + 3
        merit = (gains / thresholds[:, None]).ravel()
        best = np.argpartition(-merit, min(_TRIED_AT_ONCE, len(merit) - 1))[:_TRIED_AT_ONCE]
        best = best[np.argsort(-merit[best])]
        # A weak term may only echo a strong one that has yet to enter, so it waits for the next round.
        best = best[merit[best] > merit[best[0]] / 8]
        places = zip(*np.divmod(best, len(functions)), strict=True)
        return [(tuple(sorted((*parents[i], int(j)))), float(thresholds[i])) for i, j in places]


def _functions(factor: Factor, rows: Ints) -> Floats:
    """Return orthogonal polynomials of a number's rank, or a category's indicators, all standardised."""
    codes = factor.codes[rows]
    counts = np.bincount(codes)
    if factor.numeric or factor.size == 2:
        ranks = ((np.cumsum(counts) - counts / 2) / len(codes) * 2 - 1)[codes]
        degree = min(int(np.count_nonzero(counts)) - 1, _MOST_DEGREE)
        orthonormal = np.linalg.qr(np.polynomial.legendre.legvander(ranks, degree))[0]
        return np.asarray(orthonormal.T[1:] * math.sqrt(len(codes)))
    commonest = np.argsort(-counts)[:_MOST_CATEGORIES]
    commonest = commonest[(counts[commonest] > 0) & (counts[commonest] < len(codes))]
    indicators = (codes == commonest[:, None]).astype(float)
    return np.asarray((indicators - indicators.mean(axis=1)[:, None]) / indicators.std(axis=1)[:, None])

"""From training rows to a formula. Every choice is made by cross-validation within those rows."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from perfx.analyses.counters import solvers
from perfx.analyses.counters.inputs import InputRoles, screen_inputs
from perfx.analyses.counters.terms import TermLibrary, curved_sums, plain_sums, power_laws, scaled_roots
from perfx.core.columns import Floats, Ints, Mask
from perfx.core.formula import Sum, Term

_FOLDS = 5
_MOST_PICKED, _MOST_CURVED = 10, 32
_WORTH_A_TERM, _WORTH_SHRINKING = 0.02, 0.05
"""The share by which the error must fall to justify one more term, or a formula of many shrunk terms."""
_SHRUNK_COUNTS_AS = 5
_WORTH_SELECTING = 0.5
"""Among many counters, a few fit by luck. So they must leave at most this share of the ridge's error."""
_CURVED_PENALTY, _ROOTS_PENALTY = 0.007, 0.2
"""Fixed, since a few dozen workloads choose between penalties no better than chance."""
_LOST_IN_SHORTENING = 0.02
"""How far a shortened formula may stray from the full one, as a share of the full one's error."""


class Design:
    """A library's columns, scaled so that an error is relative to the target."""

    def __init__(self, library: TermLibrary, inputs: Mapping[str, Floats], y: Floats) -> None:
        self.library = library
        self._values = np.array([term.values(inputs, len(y)) for term in library.terms]).T
        self.y = np.log(y) if library.log else np.ones(len(y))
        self._scale = library.scale or Term()
        self._centre = np.zeros(len(library.terms))
        if library.log or library.scale:
            self._centre[1:] = self._values[:, 1:].mean(axis=0)
        self._weights = np.ones(len(y)) if library.log else self._scale.values(inputs, len(y)) / y
        columns = (self._values - self._centre) * self._weights[:, None]
        self._size = np.sqrt(np.mean(columns**2, axis=0)) + 1e-300
        self.columns = columns / self._size

    def unseen(self, rows: Mask) -> Floats:
        """The columns at these rows, with the limits that the other rows alone would have given the terms."""
        if not self.library.scale:
            return np.asarray(self.columns[rows])
        values, others, free = self._values[rows], self._values[~rows], self.library.free
        values[:, free:] = values[:, free:].clip(others[:, free:].min(axis=0), others[:, free:].max(axis=0))
        return np.asarray((values - self._centre) * self._weights[rows, None] / self._size)

    def errors(self, fitted: Floats, rows: Mask) -> Floats:
        gaps = fitted - self.y[rows]
        return np.asarray(np.abs(np.expm1(gaps.clip(max=20)) if self.library.log else gaps))

    def nearest(self, chosen: list[int], fitted: Floats) -> Sum:
        """Return the formula of the chosen terms that comes nearest to the fitted values."""
        chosen = sorted(chosen)
        return self.formula(chosen, solvers.least_squares(self.columns[:, chosen], fitted))

    def formula(self, chosen: list[int], solution: Floats) -> Sum:
        """Return the formula with these coefficients of the chosen columns. The constant is first."""
        weights = solution / self._size[chosen]
        weights[0] -= weights @ self._centre[chosen]
        terms = (self.library.terms[place] for place in chosen)
        return Sum(tuple(zip(weights.tolist(), terms, strict=True)), self.library.log, self._scale)


class Candidate(NamedTuple):
    error: float
    terms: int
    """The number of freely chosen terms that the candidate counts as."""
    build: Callable[[], Sum]


def select(
    inputs: Mapping[str, Floats],
    y: Floats,
    groups: Ints,
    roles: InputRoles,
    lowest: Mapping[str, float],
    most: int,
) -> Sum:
    """Choose up to `most` terms: a few selected ones, unless a ridge regression predicts clearly better."""
    kept = screen_inputs(inputs, y, roles)
    fold = np.unique(groups, return_inverse=True)[1] % _FOLDS
    tests = [fold == number for number in range(fold.max() + 1)]
    # A term needs a few rows to vouch for it.
    picked = max(1, min(most, _MOST_PICKED, len(y) // 4))
    libraries = [plain_sums(kept, roles)]
    if roles.timing:
        libraries.append(power_laws(kept, lowest))
    candidates = [
        c for library in libraries for c in _selected_candidates(Design(library, inputs, y), tests, picked)
    ]
    # As in Akaike's criterion, a term can gain about one part in the number of workloads by luck.
    price = 1 + max(_WORTH_A_TERM, 1 / len(np.unique(groups)))

    def cost(candidate: Candidate) -> float:
        return (candidate.error + 1e-6) * price**candidate.terms

    few = min(candidates, key=cost)
    if curved := curved_sums(kept, roles, lowest):
        return min(
            few,
            _ridge_candidate(Design(curved, inputs, y), tests, min(most, _MOST_CURVED), _CURVED_PENALTY),
            key=cost,
        ).build()
    if roles.timing:
        return few.build()
    roots = Design(scaled_roots(kept, roles, lowest, inputs, y), inputs, y)
    many = _ridge_candidate(roots, tests, most, _ROOTS_PENALTY)
    return (few if few.error <= _WORTH_SELECTING * many.error else many).build()


def _selected_candidates(design: Design, tests: list[Mask], most: int) -> Iterator[Candidate]:
    errors = np.zeros((len(tests), most))
    for test, by_length in zip(tests, errors, strict=True):
        columns, y = design.columns[~test], design.y[~test]
        for chosen in solvers.forward_path(columns, y, most):
            fitted = design.columns[:, chosen][test] @ solvers.least_squares(columns[:, chosen], y)
            by_length[len(chosen) - 1 :] = design.errors(fitted, test).sum()
    for count, error in enumerate((errors.sum(axis=0) / len(design.y)).tolist(), 1):
        yield Candidate(error, count, partial(_selected_formula, design, count))


def _selected_formula(design: Design, count: int) -> Sum:
    *_, chosen = solvers.forward_path(design.columns, design.y, count)
    chosen = solvers.exchange_terms(design.columns, design.y, chosen)
    return design.nearest(solvers.pruned(design.columns, design.y, chosen), design.y)


def _ridge_candidate(design: Design, tests: list[Mask], most: int, penalty: float) -> Candidate:
    columns, y, free = design.columns, design.y, design.library.free
    fits = ((test, solvers.ridge(columns[~test], y[~test], free, penalty)) for test in tests)
    error = sum(float(design.errors(design.unseen(test) @ fit, test).sum()) for test, fit in fits) / len(y)

    def build() -> Sum:
        """Keep the fewest terms that reproduce the full fit, which is far less noisy than the rows."""
        solve = solvers.ridge if design.library.scale else solvers.robust_ridge
        solution = solve(columns, y, free, penalty)
        if design.library.scale and len(solution) <= most:  # Fewer would lean on a few counters again.
            return design.formula(list(range(len(solution))), solution)
        fitted = columns @ solution
        for chosen in solvers.forward_path(columns, fitted, most):
            near = columns[:, chosen] @ solvers.least_squares(columns[:, chosen], fitted)
            if np.abs(near - fitted).mean() <= _LOST_IN_SHORTENING * error:
                break
        return design.nearest(solvers.exchange_terms(columns, fitted, chosen), fitted)

    return Candidate(error * (1 + _WORTH_SHRINKING), _SHRUNK_COUNTS_AS, build)

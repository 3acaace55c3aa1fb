"""From training rows to a formula. Every choice is made by cross-validation within those rows."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from perfx.analyses.counters import solvers
from perfx.analyses.counters.inputs import InputRoles, screen_inputs
from perfx.analyses.counters.terms import TermLibrary, libraries
from perfx.core.columns import Floats, Ints, Mask
from perfx.core.formula import Sum

_FOLDS = 5
_MOST_PICKED = 10
_WORTH_A_TERM, _WORTH_SHRINKING = 0.02, 0.05
"""The share by which the error must fall to justify one more term, or a formula of many shrunk terms."""
_SHRUNK_COUNTS_AS = 5
_DAMPING = 0.1
"""Only products are damped, lest their factors cancel. A sum needs terms that are alike in order to bend."""
_LOST_IN_SHORTENING = 0.02
"""How far a shortened formula may stray from the full one, as a share of the full one's error."""

Solver = Callable[[Floats, Floats, int], Floats]


class Design:
    """A library's columns, scaled so that an error is relative to the target."""

    def __init__(self, library: TermLibrary, inputs: Mapping[str, Floats], y: Floats) -> None:
        self.library = library
        columns = np.array([term.values(inputs, len(y)) for term in library.terms]).T
        self.y = np.log(y) if library.log else np.ones(len(y))
        self._centre = np.zeros(len(library.terms))
        if library.log:
            self._centre[1:] = columns[:, 1:].mean(axis=0)
            columns = columns - self._centre
        else:
            columns = columns / y[:, None]
        self._size = np.sqrt(np.mean(columns**2, axis=0)) + 1e-300
        self.columns = columns / self._size

    def errors(self, fitted: Floats, rows: Mask) -> Floats:
        gaps = fitted - self.y[rows]
        return np.asarray(np.abs(np.expm1(gaps.clip(max=20)) if self.library.log else gaps))

    def formula(self, chosen: list[int], fitted: Floats) -> Sum:
        """Return the formula of the chosen terms that comes nearest to the fitted values."""
        chosen = sorted(chosen)
        weights = solvers.least_squares(self.columns[:, chosen], fitted) / self._size[chosen]
        weights[0] -= weights @ self._centre[chosen]
        terms = (self.library.terms[place] for place in chosen)
        return Sum(tuple(zip(weights.tolist(), terms, strict=True)), self.library.log)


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
    plain, curved, power_law, relative = (
        Design(library, inputs, y) for library in libraries(screen_inputs(inputs, y, roles), roles, lowest)
    )
    fold = np.unique(groups, return_inverse=True)[1] % _FOLDS
    tests = [fold == number for number in range(fold.max() + 1)]
    # A term needs a few rows to vouch for it.
    picked = max(1, min(most, _MOST_PICKED, len(y) // 4))
    candidates = [
        *_selected_candidates(plain, tests, picked),
        *_selected_candidates(power_law, tests, picked),
        _ridge_candidate(curved, tests, most, solvers.ridge, solvers.robust_ridge),
        _ridge_candidate(relative, tests, most, solvers.positive_ridge, solvers.positive_ridge),
    ]
    # As in Akaike's criterion, a term can gain about one part in the number of workloads by luck.
    price = 1 + max(_WORTH_A_TERM, 1 / len(np.unique(groups)))
    return min(candidates, key=lambda one: (one.error + 1e-6) * price**one.terms).build()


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
    return design.formula(solvers.pruned(design.columns, design.y, chosen), design.y)


def _ridge_candidate(
    design: Design, tests: list[Mask], most: int, solve: Solver, refine: Solver
) -> Candidate:
    """`solve` is quick, for validation, and `refine` gives the final fit."""
    columns, y, free = design.columns, design.y, design.library.free
    held_out = (design.errors(columns[test] @ solve(columns[~test], y[~test], free), test) for test in tests)
    error = sum(float(errors.sum()) for errors in held_out) / len(y)

    def build() -> Sum:
        """Keep the fewest terms that reproduce the full fit, which is far less noisy than the rows."""
        solution = refine(columns, y, free)
        used = np.flatnonzero((solution != 0) | (np.arange(len(solution)) == 0))
        damping = _DAMPING if design.library.log else 0
        pool, fitted = columns[:, used], columns @ solution
        for chosen in solvers.forward_path(pool, fitted, most, damping):
            near = pool[:, chosen] @ solvers.least_squares(pool[:, chosen], fitted)
            if np.abs(near - fitted).mean() <= _LOST_IN_SHORTENING * error:
                break
        return design.formula(used[solvers.exchange_terms(pool, fitted, chosen, damping)].tolist(), fitted)

    return Candidate(error * (1 + _WORTH_SHRINKING), _SHRUNK_COUNTS_AS, build)

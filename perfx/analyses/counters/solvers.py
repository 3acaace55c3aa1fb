"""Least squares on standardised columns: by picking terms, and by shrinking them all."""

from collections.abc import Iterator

import numpy as np

from perfx.core.columns import Floats

_TINY = 1e-9
_ROBUST_ROUNDS = 3
_ROBUST_FLOOR = 0.01
"""Errors below this count by their square, and larger ones by their size."""


def forward_path(columns: Floats, y: Floats, most: int) -> Iterator[list[int]]:
    """Yield ever longer choices of columns: the first alone, and then with the one that helps most."""
    basis = np.zeros((0, len(y)))
    chosen: list[int] = []
    full = np.einsum("np,np->p", columns, columns)
    spare, along = full.copy(), y @ columns
    while len(chosen) < most:
        gains = _gains(along, spare, full)
        best = int(gains.argmax()) if chosen else 0
        if chosen and gains[best] <= 1e-16 * (y @ y):
            return
        new = columns[:, best] - (basis @ columns[:, best]) @ basis
        new /= np.linalg.norm(new) or 1
        overlaps = new @ columns
        basis, spare, along = np.vstack([basis, new]), spare - overlaps**2, along - overlaps * (new @ y)
        chosen = [*chosen, best]
        yield chosen


def exchange_terms(columns: Floats, y: Floats, chosen: list[int]) -> list[int]:
    """Make each choice except the first again, in two passes, now that the later ones are known."""
    chosen = list(chosen)
    full, along = np.einsum("np,np->p", columns, columns), y @ columns
    overlaps = columns[:, chosen].T @ columns
    for place in [*range(1, len(chosen))] * 2:
        rest, rows = np.delete(chosen, place), np.delete(overlaps, place, axis=0)
        solved = np.linalg.solve(rows[:, rest] + np.diag(full[rest] * _TINY), rows)
        spare, left = full - (rows * solved).sum(axis=0), along - along[rest] @ solved
        best = int(_gains(left, spare, full).argmax())
        if best != chosen[place]:
            chosen[place], overlaps[place] = best, columns[:, best] @ columns
    return chosen


def pruned(columns: Floats, y: Floats, chosen: list[int]) -> list[int]:
    """Drop the columns, except the first, that help no more than the luckiest of so many would."""
    luck = np.exp((2 * np.log(columns.shape[1]) + 2) / len(y))

    def left(some: list[int]) -> float:
        return float(np.sum((columns[:, some] @ least_squares(columns[:, some], y) - y) ** 2)) + 1e-18

    while len(chosen) > 1:
        shorter = min(([c for c in chosen if c != out] for out in chosen[1:]), key=left)
        if left(shorter) > left(chosen) * luck:
            break
        chosen = shorter
    return chosen


def _gains(along: Floats, spare: Floats, full: Floats) -> Floats:
    """How much each column would explain. One that is a mix of the chosen ones explains nothing."""
    return np.where(spare > 1e-7 * full, along**2 / np.maximum(spare, 1e-300), 0)


def least_squares(columns: Floats, y: Floats) -> Floats:
    gram = columns.T @ columns
    return np.asarray(np.linalg.solve(gram + np.diag(np.diag(gram) * 1e-12 + 1e-300), y @ columns))


def ridge(columns: Floats, y: Floats, free: int, penalty: float) -> Floats:
    """The penalty spares the first `free` columns."""
    count, size = columns.shape
    if size <= count:
        penalties = np.where(np.arange(size) < free, 1e-10, penalty) * count
        return np.asarray(np.linalg.solve(columns.T @ columns + np.diag(penalties), y @ columns))
    # With more columns than rows, the same solution comes from a smaller system.
    both = np.c_[columns[:, free:], y]
    removed = np.linalg.lstsq(columns[:, :free], both, rcond=_TINY)[0]
    both -= columns[:, :free] @ removed
    others = both[:, :-1]
    shrunk = np.linalg.solve(others @ others.T + np.eye(count) * penalty * count, both[:, -1]) @ others
    return np.asarray(np.r_[removed[:, -1] - removed[:, :-1] @ shrunk, shrunk])


def robust_ridge(columns: Floats, y: Floats, free: int, penalty: float) -> Floats:
    """Reweight a ridge regression towards the least absolute error, which is the error that is reported."""
    solution = ridge(columns, y, free, penalty)
    for _ in range(_ROBUST_ROUNDS):
        weights = 1 / np.maximum(np.abs(columns @ solution - y), _ROBUST_FLOOR)
        roots = np.sqrt(weights / weights.mean())
        solution = ridge(columns * roots[:, None], y * roots, free, penalty)
    return solution

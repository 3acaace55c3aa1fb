"""Finding the forms that predict left-out points best."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, product

import numpy as np

from perfx.analyses.scaling.fitting import Fits, Fitter
from perfx.analyses.scaling.forms import COSTS, INVERSE, LINEAR, SHAPES
from perfx.core.columns import Ints

_KEPT = 60
_MOST_TERMS = 4
_SHORTLIST = {2: 5, 3: 2}
"""Shapes per parameter that seed the search, by the number of parameters."""
_MOST_ROUNDS = 8
_FEWEST_FOR_TWO_SHAPES = 6
"""Two shapes and three coefficients, freely chosen, can match any five points."""


def search(fitter: Fitter) -> list[Fits]:
    """Return the best forms of each length. Each leaves at least two points more than it has terms."""
    count, parameters = fitter.points.shape
    most = min(_MOST_TERMS, count - 2)
    found: dict[int, Fits] = {}

    def consider(forms: Ints) -> None:
        terms = forms.shape[1]
        if len(forms) and 0 < terms <= most:
            fits = fitter.fit(forms).best(_KEPT)
            found[terms] = _joined(found[terms], fits) if terms in found else fits

    if parameters == 1:
        for forms in _one_parameter_forms(two_shapes=count >= _FEWEST_FOR_TWO_SHAPES):
            consider(forms)
        return list(found.values())
    for forms in _seeds(fitter):
        consider(forms)
    tried: set[bytes] = set()
    for _ in range(_MOST_ROUNDS):
        leaders = sorted((fits for fits in found.values() if len(fits.merit)), key=lambda f: -f.merit[0])
        fresh = [fits.forms[0] for fits in leaders[:2] if fits.forms[0].tobytes() not in tried]
        for form in fresh:
            tried.add(form.tobytes())
            for forms in _neighbours(form):
                consider(forms)
    return list(found.values())


@cache
def _one_parameter_forms(*, two_shapes: bool) -> list[Ints]:
    shapes = range(1, len(SHAPES))
    pairs = list(combinations(shapes, 2)) if two_shapes else [(LINEAR, INVERSE)]
    one_term = [(shape,) for shape in range(len(SHAPES))]
    two_terms = [*((0, shape) for shape in shapes), *pairs]
    three_terms = [(0, *pair) for pair in pairs]
    return [np.array(forms)[:, :, None] for forms in (one_term, two_terms, three_terms)]


def _seeds(fitter: Fitter) -> Iterator[Ints]:
    """Yield sums of products of each parameter's likeliest shapes."""
    parameters = fitter.points.shape[1]
    shapes = np.array(list(product(*(_shortlist(fitter, p) for p in range(parameters)))))
    constant, *products = product((0, 1), repeat=parameters)
    for terms in range(_MOST_TERMS):
        patterns = np.array([(constant, *chosen) for chosen in combinations(products, terms)])
        forms = (patterns[:, None] * shapes[None, :, None, :]).reshape(-1, terms + 1, parameters)
        yield _distinct(forms)


def _shortlist(fitter: Fitter, parameter: int) -> list[int]:
    """Return the shapes that fit best along the lines on which only this parameter changes."""
    others = np.delete(fitter.points, parameter, axis=1)
    _, line, sizes = np.unique(others, axis=0, return_inverse=True, return_counts=True)
    member = (line.ravel()[:, None] == np.flatnonzero(sizes > 2)).astype(float)
    if not member.size:
        return [LINEAR]
    weights = member / fitter.scale[:, None] ** 2
    shapes, total = fitter.shapes[parameter][1:], weights.sum(axis=0)
    values = fitter.values - member @ (fitter.values @ weights / total)
    centred = shapes - (shapes @ weights / total) @ member.T
    with np.errstate(all="ignore"):
        explained = np.nansum(((centred * values) @ weights) ** 2 / (centred**2 @ weights), axis=1)
    left = np.maximum(float((values**2 @ weights).sum()) - explained, 1e-12)
    merit = -np.log(left) * (member.sum() - 2 * member.shape[1]) / 2 - COSTS[1:]
    return [int(shape) + 1 for shape in np.argsort(-merit)[: _SHORTLIST[fitter.points.shape[1]]]]


def _neighbours(form: Ints) -> Iterator[Ints]:
    """Yield the forms with a shape changed (in one term or all that share it), a term more, or one fewer."""
    terms, parameters = form.shape
    every = np.arange(len(SHAPES))

    def varied(start: Ints, rows: list[int], parameter: int) -> Ints:
        forms = np.repeat(start[None], len(every), axis=0)
        forms[:, rows, parameter] = every[:, None]
        return forms

    changed, longer = [], []
    for term, parameter in product(range(terms), range(parameters)):
        sharing = np.flatnonzero(form[:, parameter] == form[term, parameter]).tolist()
        if form[term].any():
            changed.append(varied(form, [term], parameter))
        if form[term, parameter] and len(sharing) > 1 and sharing[0] == term:
            changed.append(varied(form, sharing, parameter))
    for base, parameter in product({(0,) * parameters, *map(tuple, form.tolist())}, range(parameters)):
        longer.append(varied(np.vstack([form, base]), [terms], parameter))
    shorter = [np.delete(form, term, axis=0)[None] for term in range(terms) if terms > 1]
    return (_ordered(np.concatenate(group)) for group in (changed, longer, shorter) if group)


def _term_keys(forms: Ints) -> Ints:
    return np.asarray(forms @ len(SHAPES) ** np.arange(forms.shape[2]))


def _ordered(forms: Ints) -> Ints:
    return np.take_along_axis(forms, np.argsort(_term_keys(forms), axis=1)[:, :, None], axis=1)


def _first_occurrences(forms: Ints) -> Ints:
    rows = np.ascontiguousarray(_term_keys(forms))
    return np.unique(rows.view(f"V{rows.itemsize * forms.shape[1]}").ravel(), return_index=True)[1]


def _distinct(forms: Ints) -> Ints:
    ordered = _ordered(forms)
    return ordered[_first_occurrences(ordered)]


def _joined(old: Fits, new: Fits) -> Fits:
    both = Fits._make(map(np.concatenate, zip(old, new, strict=True)))
    return both.take(_first_occurrences(both.forms)).best(_KEPT)

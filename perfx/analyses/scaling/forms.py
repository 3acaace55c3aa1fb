"""The forms that a law may take: sums of products of x^i · log2(x)^j.

This is the performance model normal form of Calotoiu, Hoefler, Poke and Wolf (SC13), as in Extra-P, with
falling powers added for strong scaling. Amdahl's law and the universal scalability law are two of its forms.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from perfx.core.columns import Floats, Ints
from perfx.core.units import format_number

_RISING = [Fraction(n, 12) for n in range(37) if n % 3 == 0 or n % 4 == 0]
_FALLING = [-Fraction(text) for text in ("1/4", "1/3", "1/2", "2/3", "3/4", "1", "3/2", "2")]
SHAPES = [
    *((power, logs) for power in _RISING for logs in range(3)),
    *((power, logs) for power in _FALLING for logs in range(2 if power <= -1 else 1)),
]
"""Powers of x and of log2(x). A form is an array of positions here, by term and parameter; 0 is constant."""

_POWERS = np.array([float(power) for power, _ in SHAPES])
_LOGS = np.array([logs for _, logs in SHAPES])
_RARITY = np.array([{1: 0, 2: 1, 3: 1.7, 4: 1.7}[power.denominator] for power, _ in SHAPES]) + _LOGS * 0.6
LINEAR, INVERSE = SHAPES.index((Fraction(1), 0)), SHAPES.index((Fraction(-1), 0))
_RARITY[INVERSE] = -2  # Dividing work evenly is what parallel programs set out to do.
COSTS = np.r_[0, _RARITY[1:] + np.log(np.exp(-_RARITY[1:]).sum())]
"""Minus the log of each shape's prior chance: whole powers are commoner in programs than thirds."""

AMDAHL = np.array([[0], [INVERSE]])
UNIVERSAL = np.array([[0], [INVERSE], [LINEAR]])


def shape_values(points: Floats) -> Floats:
    """Evaluate every shape at every point. The result's axes are parameter, shape and point."""
    along = points.T[:, None, :]
    return np.asarray(along ** _POWERS[:, None] * np.log2(along) ** _LOGS[:, None])


def term_values(forms: Ints, shapes: Floats) -> Floats:
    """Evaluate the forms' terms. Their last axis, of parameters, becomes one of points."""
    values = shapes[0][forms[..., 0]]
    for parameter in range(1, len(shapes)):
        values = values * shapes[parameter][forms[..., parameter]]
    return np.asarray(values)


def formula(form: Ints, coefficients: Floats, names: Sequence[str]) -> str:
    """Write a law, such as `2.82 + 0.483 * p^(5/4) * log2(p)`, or `290 + 905000 / p`."""
    terms = []
    for term, coefficient in zip(form.tolist(), coefficients.tolist(), strict=True):
        factors = "".join(_factor(name, *SHAPES[shape]) for name, shape in zip(names, term, strict=True))
        terms.append(f"{'-' if coefficient < 0 else '+'} {format_number(abs(coefficient))}{factors}")
    text = " ".join(terms)
    return text.removeprefix("+ ") if text.startswith("+") else "-" + text.removeprefix("- ")


def _factor(name: str, power: Fraction, logs: int) -> str:
    def raised(base: str, to: Fraction | int) -> str:
        if to == 1:
            return base
        return f"{base}^{to}" if to.denominator == 1 else f"{base}^({to})"

    text = f" {'*' if power > 0 else '/'} {raised(name, abs(power))}" if power else ""
    return text + (f" * {raised(f'log2({name})', logs)}" if logs else "")

"""A counter model as it is saved: a formula, how well it did, and where it holds."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from perfx.core.columns import Floats
from perfx.core.units import format_number


class Term(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A product of inputs, each to a power, or its logarithm. With none, it is the constant."""

    powers: tuple[tuple[str, float], ...] = ()
    log: bool = False
    limits: tuple[float, float] | None = None
    """The product is held within these: the least and the greatest that it had in the training rows."""

    def values(self, inputs: Mapping[str, Floats], count: int) -> Floats:
        values = np.ones(count)
        with np.errstate(all="ignore"):
            for name, power in self.powers:
                values = values * inputs[name] ** power
            if self.limits:
                values = values.clip(*self.limits)
            return np.log(values) if self.log else values

    def __str__(self) -> str:
        def written(name: str, power: float) -> str:
            name = name if name.isidentifier() else f"`{name}`"
            return {1: name, 0.5: f"sqrt({name})"}.get(power, f"{name}^{power:g}")

        above = " * ".join(written(name, power) for name, power in self.powers if power > 0) or "1"
        text = " / ".join([above, *(written(name, -power) for name, power in self.powers if power < 0)])
        return f"ln({text})" if self.log else text


class Sum(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    terms: tuple[tuple[float, Term], ...]
    """Pairs of a coefficient and its term."""
    log: bool = False
    """Whether the terms add up to the target's logarithm."""
    scale: Term = Term()
    """What multiplies the whole sum: a power law of the frequencies."""

    @property
    def inputs(self) -> list[str]:
        terms = (self.scale, *(term for _, term in self.terms))
        return list(dict.fromkeys(name for term in terms for name, _ in term.powers))

    def values(self, inputs: Mapping[str, Floats], count: int) -> Floats:
        """The predicted values, with NaN where a term has none."""
        with np.errstate(all="ignore"):
            total = sum((weight * term.values(inputs, count) for weight, term in self.terms), np.zeros(count))
            values = np.exp(total) if self.log else total * self.scale.values(inputs, count)
        return np.where(np.isfinite(total + values), values, np.nan)

    def lines(self, target: str) -> list[str]:
        """The formula as text: a line that names the target, then a line for each term."""
        lines = [f"{Term(((target, 1),), self.log)} ="]
        for weight, term in self.terms:
            coefficient = f"{'-' if weight < 0 else '+'} {format_number(abs(weight), 5)}"
            lines.append(f"{coefficient} * {term}" if term.powers else coefficient)
        if self.scale.powers:
            return [f"{lines[0]} {self.scale} * (", *lines[1:], ")"]
        return lines


class Input(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    low: float
    high: float
    """With `low`, the input's range in the training rows."""
    unit: str = ""
    drift: tuple[tuple[float, float], ...] = ()
    """How it moved with the frequency: pairs of the frequency's logarithm and its own."""


class Formula(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    target: str
    unit: str = ""
    sum: Sum
    variants: tuple[Sum, ...] = ()
    """What the same method gave on parts of the training rows."""
    inputs: dict[str, Input] = {}
    frequency: str = ""
    settings: tuple[str, ...] = ()
    """The inputs that are no counters: frequencies, voltages, and the duration that makes rates."""
    error: float
    """The mean absolute relative error on held-out rows."""
    trained_on: str = ""
    """A description of the training rows, for people to read."""
    host: str = ""

    def __post_init__(self) -> None:
        needed = {name for one in (self.sum, *self.variants) for name in one.inputs}
        if lacking := (needed | {self.frequency}) - {*self.inputs, ""}:
            raise ValueError(f"the formula uses {min(lacking)}, which is not among its inputs")

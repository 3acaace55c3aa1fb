"""Numbers and dates in a source's text, read alike in every format."""

from datetime import UTC, datetime
from math import isfinite
from typing import Any

import numpy as np

from perfx.core.columns import Floats

LATEST_MOMENT = 1e11
"""In seconds since 1970. A later date is taken for a mistake."""


def as_number(item: object) -> float | None:
    """Return a finite number, also from text, and None for anything else."""
    if type(item) is float:
        return item if isfinite(item) else None
    if isinstance(item, bool) or not isinstance(item, (float, int, str)):
        return None
    try:
        return as_number(float(item))
    except (ValueError, OverflowError):
        return None


def as_numbers(items: list[Any]) -> Floats:
    return np.array(items if set(map(type, items)) == {float} else list(map(as_number, items)), float)


def timestamp(text: object) -> float | None:
    """Read an ISO date. One without a zone counts as UTC, so that a file reads the same everywhere."""
    try:
        moment = datetime.fromisoformat(str(text).removesuffix(" UTC"))
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
    return plausible_moment(seconds)


def plausible_moment(seconds: float | None) -> float | None:
    return seconds if seconds is not None and 0 <= seconds < LATEST_MOMENT else None

"""Functions' names where there is little room."""

import re

from perfx.core.text import fit, printable

_LONGEST = 1000
_TEMPLATE = re.compile(r"(?<=\w)(?<!operator)<[^<>]*>")
_ARGUMENTS = re.compile(r"(?<=\w)(?<!operator) ?\([^()]*\)(?: const)?$")
_QUALIFIER = re.compile(r"::|/|\.(?!isra|part|cold|constprop)(?=[^\W\d]\w{2})")


def fit_name(name: str, width: int) -> str:
    """Printable text of exactly this width. Arguments give way first, and then namespaces from the left."""
    name = printable(name[:_LONGEST])
    if len(name) <= width:
        return fit(name, width)
    changes = 1
    while changes:
        name, changes = _TEMPLATE.subn("", name)
    name = _ARGUMENTS.sub("", name)
    starts = [found.end() for found in _QUALIFIER.finditer(name) if found.end() < len(name)]
    if len(name) > width and starts:
        fitting = [start for start in starts if len(name) - start < width]
        name = f"…{name[fitting[0] :]}" if fitting else name[starts[-1] :]
    return fit(name, width)

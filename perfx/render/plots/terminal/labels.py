"""Labels that are cut to fit, and can still be told apart."""

from collections.abc import Sequence

from rich.cells import cell_len

from perfx.core.text import fit


def cut_apart(labels: Sequence[str], width: int) -> list[str]:
    """Cut labels to a width. They lose their ends, or their middles if that leaves more of them different."""
    best = [fit(label, width).rstrip() for label in labels]
    if len(set(best)) == len(set(labels)):
        return best
    shorter = _without_shared_ending(labels)
    for kept in range(width - 1):
        cut = [_without_middle(label, kept, width) for label in shorter]
        if len(set(cut)) > len(set(best)):
            best = cut
    return best


def _without_shared_ending(labels: Sequence[str]) -> list[str]:
    """Put `…` in place of the words that end every label. At least two of the labels differ."""
    words = [label.split(" ") for label in labels]
    shared = 0
    while len({tuple(own[-shared - 1 :]) for own in words}) == 1:
        shared += 1
    return [" ".join(own[:-shared]) + "…" for own in words] if shared else list(labels)


def _without_middle(label: str, kept: int, width: int) -> str:
    """Keep `kept` cells of the label's start, and as much of its end as fits."""
    if cell_len(label) <= width:
        return label
    room = width - kept - 1
    return fit(label, kept + 1) + fit(label[::-1], room + 1)[:-1][::-1]

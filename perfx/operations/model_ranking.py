"""The answer of `model` for too few rows: the counters, ranked, and what chance would give."""

from collections.abc import Sequence

from perfx.analyses.counters.correlation import LEVEL, Correlation, Correlations, correlate
from perfx.core.text import counted
from perfx.operations.model_answers import dropped_notes
from perfx.operations.selection import heading
from perfx.render.document import Answer, Grid, Paragraph, notes
from perfx.render.styled import painted
from perfx.tables.scope import Scope

_MOST_LISTED = 30


def ranking_answer(scope: Scope, inputs: Sequence[str], reason: str) -> Answer:
    """`reason` says why there is no model."""
    found, name, count = correlate(scope, inputs), scope.table.experiment.name, len(scope.rows)
    rows = [
        [_marked(counter, found), *map(_cell, own), _p_text(min(one.p for one in own))]
        for counter, own in list(found.by_counter.items())[:_MOST_LISTED]
    ]
    ending = _shared_ending([target for target in found.targets if target != "time"])
    headings = ["counter", *(target.removesuffix(ending) for target in found.targets), "p"]
    unlisted = len(found.by_counter) - len(rows)
    shuffles = f"all {found.shuffles:,}" if found.exact else f"{found.shuffles:,} random"
    method = (
        f"Spearman's correlation, from -1 to +1. p is the share of {shuffles} orders of the rows "
        f"in which some cell of the table is as large as the counter's largest. * is p ≤ {LEVEL}."
    )
    if ending:
        method += f" The headings leave out {ending}."
    blocks = [
        Paragraph(f"No model. {reason}"),
        *notes([_against_chance(found, count), _confounding(found)], "warning"),
        Grid.of(headings, rows, headings[1:]),
        *notes([f"{counted(unlisted, 'more counter')}: --json has all." if unlisted else ""]),
        *notes([*scope.notes, *dropped_notes(found.dropped), method]),
    ]
    data = {
        "experiment": name,
        "version": scope.version,
        "target": scope.metric,
        "formula": None,
        "error": None,
        "confident": False,
        "reason": reason,
        "rows": count,
        "correlations": [one._asdict() for own in found.by_counter.values() for one in own],
        "by_chance": found.by_chance,
        "exact": found.exact,
        "follows": found.follows,
        "dropped": found.dropped,
        "notes": scope.notes,
    }
    title = heading(name, scope.version, f"counters ranked by {scope.metric}", counted(count, "point"))
    return Answer(title, blocks, data)


def _shared_ending(names: list[str]) -> str:
    """Return the last words that several names share, such as `_per_node`, which only widen the table."""
    if len(names) < 2:
        return ""
    endings = (names[0][place:] for place, sign in enumerate(names[0]) if sign == "_")
    return next((ending for ending in endings if all(name.endswith(ending) for name in names)), "")


def _marked(counter: str, found: Correlations) -> str:
    return f"{counter} †" if counter in found.follows else counter


def _cell(correlation: Correlation) -> str:
    text = f"{correlation.rho:+.2f}"
    return painted(f"*{text}", "strong") if correlation.p <= LEVEL else text


def _p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _against_chance(found: Correlations, rows: int) -> str:
    counters = counted(len(found.by_counter), "counter")
    chance = (
        f"{rows} rows can show little: with {counters} and {counted(len(found.targets), 'metric')}, "
        f"shuffled rows give a correlation of {found.by_chance:.2f} or more half the time."
    )
    best = [min(one.p for one in own) for own in found.by_counter.values()]
    if clear := sum(p <= LEVEL for p in best):
        return f"{chance} Beyond chance: {counted(clear, 'counter')}, marked *."
    return f"{chance} None here is beyond chance: the least p is {_p_text(min(best))}."


def _confounding(found: Correlations) -> str:
    if not found.follows:
        return ""
    parameters = " or ".join(dict.fromkeys(found.follows.values()))
    return (
        f"† marks {counted(len(found.follows), 'counter')} in the same order as {parameters}, or in the "
        "reverse. These rows cannot tell their effects apart."
    )

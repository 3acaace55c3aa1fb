"""The `score` operation: a suite's score, or two systems side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from perfx.analyses.score.scorecard import TUNINGS, BenchmarkResult, Score, Scorecard, overall, speedups
from perfx.core.errors import PerfxError
from perfx.core.units import format_quantity
from perfx.operations.scoring import scorecard_of
from perfx.operations.selection import Selection, heading
from perfx.render.document import Answer, Block, Grid, Paragraph, notes
from perfx.render.plots.figure import Axis, Figure, Strip, Strips
from perfx.render.plots.kinds.ratios import ratio_figure, ratio_text
from perfx.storage.store import Store
from perfx.tables.cells import UNKNOWN

_MOST_RUNS_LISTED = 3
_LONGEST_FACT = 40
_UNOFFICIAL = "Recomputed by SPEC's method. This is not an official SPEC result."
_RANGES = "Ranges run from every benchmark's slowest run to every benchmark's fastest."


def score(store: Store, selection: Selection, candidate: str = "", reference: str = "") -> Answer:
    """Score a suite, or compare it with the `candidate`. The selection's `where` applies to both.

    `candidate` and `reference` are experiments, each perhaps with `@HOST` or `@VERSION`.
    """
    card = scorecard_of(store, selection.sheet(store), reference, selection.row)
    if not candidate:
        return _score_answer(card)
    other = Selection(candidate, {"where": selection.view.get("where", "")}).sheet(store)
    return _comparison_answer(card, scorecard_of(store, other, reference))


def _score_answer(card: Scorecard) -> Answer:
    blocks: list[Block] = [*_headlines(card), _results_grid(card)]
    if any(entry.ratios for entry in card.entries.values()):
        blocks.append(ratio_figure(card))
    if len(card.tunings) > 1:
        blocks.append(_gains_grid(card))
    rows = [
        ("" if place else part, name, " ".join(text.split()))
        for part, facts in card.system.items()
        if part != "Notes"
        for place, (name, text) in enumerate(facts.items())
    ]
    blocks.append(Grid.of(("system", "", ""), rows))
    selected = "* marks the selected run: the median, or the slower of the middle two."
    blocks += notes([*card.notes, f"{selected} {_RANGES}", _UNOFFICIAL])
    return Answer(heading(card.experiment, card.version, card.suite, card.host), blocks, _card_data(card))


def _comparison_answer(baseline: Scorecard, candidate: Scorecard) -> Answer:
    found = {tuning: each for tuning in TUNINGS if (each := speedups(baseline, candidate, tuning))}
    if not found:
        raise PerfxError(
            f"{baseline.experiment} and {candidate.experiment} have no scored benchmark in common."
        )
    cards = baseline, candidate
    names = _telling_names(baseline, candidate)
    everything = list(dict.fromkeys([*baseline.benchmarks, *candidate.benchmarks]))
    blocks: list[Block] = []
    data = {}
    for tuning, each in found.items():
        missing = [name for name in everything if name not in each]
        overall_speedup = None if missing else overall(list(each.values()))
        rows = [
            (name, *(ratio_text(card.ratio(name, tuning)) for card in cards), _times(each.get(name)))
            for name in everything
        ]
        scores = (card.score(tuning) for card in cards)
        rows.append(
            ("score", *(ratio_text(score and score.value) for score in scores), _times(overall_speedup))
        )
        strips = [
            Strip(n, s.value, np.zeros(0), f"×{s.value:.3g}", extent=(s.low, s.high)) for n, s in each.items()
        ]
        blocks += [
            Paragraph(f"{tuning}: {names[1]} is {_times(overall_speedup)} as fast as {names[0]}.")
            if overall_speedup
            else Paragraph(f"{tuning}: no overall figure, since both need {', '.join(missing)}.", "warning"),
            Grid.of((tuning, *names, "speed-up"), rows, names),
            Figure([Strips(Axis("speed-up", from_zero=True), strips, bars=True)]),
        ]
        data[tuning] = {
            "speedup": overall_speedup and overall_speedup._asdict(),
            "benchmarks": {name: score._asdict() for name, score in each.items()},
            "missing": missing,
        }
    facts = [
        {k: v for part, given in c.system.items() if part != "Notes" for k, v in given.items()} for c in cards
    ]
    differing = [key for key in facts[0] | facts[1] if facts[0].get(key) != facts[1].get(key)]
    rows = [(key, *(_cut(one.get(key, UNKNOWN)) for one in facts)) for key in differing]
    blocks += [
        Grid.of(("differences", *names), rows),
        *notes([*dict.fromkeys([*baseline.notes, *candidate.notes]), _RANGES, _UNOFFICIAL]),
    ]
    shared_version = baseline.version if baseline.version == candidate.version else None
    combined = {**_card_data(baseline), "candidate": _card_data(candidate), "comparison": data}
    return Answer(heading(f"{names[1]} against {names[0]}", shared_version), blocks, combined)


def _telling_names(baseline: Scorecard, candidate: Scorecard) -> list[str]:
    """Name both sides by their experiment, or else their host, and by their version if that differs."""
    names = []
    for card in (baseline, candidate):
        name = card.experiment if baseline.experiment != candidate.experiment else card.host
        names.append(
            f"{name}@{card.version}" if card.version and baseline.version != candidate.version else name
        )
    return names


def _cut(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_FACT else f"{text[: _LONGEST_FACT - 1]}…"


def _range(score: Score) -> str:
    return f" ({ratio_text(score.low)} to {ratio_text(score.high)})" if score.low < score.high else ""


def _times(score: Score | None) -> str:
    return f"×{ratio_text(score.value)}{_range(score)}" if score else UNKNOWN


def _reason(card: Scorecard, tuning: str) -> str:
    by_reason: dict[str, list[str]] = {}
    for name, reason in card.missing(tuning).items():
        by_reason.setdefault(reason, []).append(name)
    return "; ".join(f"{reason}: {', '.join(names)}" for reason, names in by_reason.items())


def _headlines(card: Scorecard) -> list[Block]:
    blocks: list[Block] = []
    base = card.score("base")
    for tuning in card.tunings or ["base"]:
        printed = f" The report prints {ratio_text(card.printed[tuning])}." if tuning in card.printed else ""
        if score := card.score(tuning):
            gain = f", {score.value / base.value - 1:+.1%} over base" if base and tuning == "peak" else ""
            blocks.append(
                Paragraph(f"{tuning} {ratio_text(score.value)}{_range(score)}{gain}.{printed}", "cursor")
            )
        else:
            blocks.append(
                Paragraph(
                    f"No {tuning} score: the suite is incomplete ({_reason(card, tuning)}).{printed}",
                    "warning",
                )
            )
    return blocks


def _runs_text(entry: BenchmarkResult | None) -> str:
    if not entry or not entry.times:
        return entry.status if entry else "not run"
    if len(entry.times) > _MOST_RUNS_LISTED:
        return f"{format_quantity(entry.times[entry.selected], 's')}* of {len(entry.times)}"
    marked = (
        format_quantity(t, "s") + ("*" if run == entry.selected else " ") for run, t in enumerate(entry.times)
    )
    return " ".join(marked)


def _results_grid(card: Scorecard) -> Grid:
    headings = ["benchmark", *card.tunings, *(f"{tuning} runs" for tuning in card.tunings)]
    rows = [
        (
            name,
            *(ratio_text(card.ratio(name, tuning)) for tuning in card.tunings),
            *(_runs_text(card.entries.get((name, tuning))) for tuning in card.tunings),
        )
        for name in card.benchmarks
    ]
    return Grid.of(headings, rows, headings[1:])


def _gains_grid(card: Scorecard) -> Grid:
    rows = []
    for name in sorted(card.benchmarks, key=lambda name: -(card.gain(name) or 0)):
        gain, changes, peak = card.gain(name), card.flag_changes(name), card.entries.get((name, "peak"))
        if peak and peak.basepeak:
            flags = "basepeak: the base runs count"
        else:
            flags = _changes_text(*changes) if changes else "not given"
        rows.append((name, UNKNOWN if gain is None else f"{gain:+.1%}", flags))
    return Grid.of(("benchmark", "peak over base", "peak's flags"), rows, ["peak over base"])


def _changes_text(added: Sequence[str], dropped: Sequence[str]) -> str:
    parts = (f"{verb} {' '.join(words)}" for verb, words in (("adds", added), ("drops", dropped)) if words)
    return "; ".join(parts) or "the same"


def _card_data(card: Scorecard) -> dict[str, Any]:
    scores = {tuning: card.score(tuning) for tuning in TUNINGS}

    def entry_data(entry: BenchmarkResult | None) -> dict[str, Any] | None:
        if not entry:
            return None
        selected = entry.selected if entry.times else None
        return vars(entry) | {"selected": selected, "time": entry.time, "ratio": entry.ratio}

    return {
        "experiment": card.experiment,
        "suite": card.suite or None,
        "host": card.host,
        "version": card.version,
        "scores": {tuning: score and score.value for tuning, score in scores.items()},
        "ranges": {tuning: score and [score.low, score.high] for tuning, score in scores.items()},
        "missing": {tuning: card.missing(tuning) for tuning in card.tunings or ["base"]},
        "printed": dict(card.printed),
        "official": False,
        "benchmarks": [
            {
                "name": name,
                **{t: entry_data(card.entries.get((name, t))) for t in TUNINGS},
                "gain": card.gain(name),
            }
            for name in card.benchmarks
        ],
        "system": card.system,
        "notes": [*card.notes, _UNOFFICIAL],
    }

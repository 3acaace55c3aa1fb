"""The answers about a counter model: newly trained, or saved and applied."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from perfx.analyses.counters.training import TrainedModel
from perfx.analyses.counters.using import AppliedModel, WhatIf, apply, parts, ranking, what_if
from perfx.core.columns import Floats, Ints, Mask, values_of
from perfx.core.errors import PerfxError
from perfx.core.formula import Formula
from perfx.core.text import counted, first_few
from perfx.core.units import format_quantity
from perfx.operations.selection import heading
from perfx.render.document import Answer, Block, Grid, Paragraph, Preformatted, notes
from perfx.render.plots.kinds.counter_model import fit_figure
from perfx.tables.scope import Scope
from perfx.tables.table import Table

_MOST_LISTED = 12
_MOST_NAMED = 6
_MOST_PREDICTIONS = 100
_TOO_GOOD = 0.005
"""An error below this suggests that an input is computed from the target."""
_DOUBT = "That is not clearly better, so the model should not be relied on."
_PARTS = (
    "The base is what the least active rows would take. A part below zero is a counter that goes with less, "
    "given the others."
)
_LEAK_WARNING = (
    "An error this small often means that some input is computed from the target. If so, leave it out."
)


@dataclass(frozen=True)
class Training:
    table: Table
    trained: TrainedModel
    version: str | None
    others: Ints
    """The matching rows that are not in the training set."""


def trained_answer(training: Training, questions: Sequence[str] = ()) -> Answer:
    table, trained = training.table, training.trained
    formula, own = trained.formula, apply(trained.formula, table, trained.rows)
    held = "rows" if trained.hold_out == "uid" else f"values of {trained.hold_out}"
    low, high = max(0.0, formula.error - trained.error_margin), formula.error + trained.error_margin
    verdict = (
        f"Error on unseen {held}: {formula.error:.1%} ({low * 100:.1f}–{high * 100:.1f}), "
        f"against {trained.baseline_error:.1%} for predicting the mean."
    )
    if questions and not trained.confident:
        raise PerfxError(f"{verdict} That is not clearly better, so the model cannot answer a what-if.")
    doubt = "" if trained.confident else _DOUBT
    leak = _LEAK_WARNING if formula.error < min(_TOO_GOOD, trained.baseline_error / 20) else ""
    blocks, data = _formula_parts(own, table, questions, trained.usage)
    blocks[:0] = [Paragraph(verdict, "strong"), *notes([doubt, leak], "warning")]
    blocks.append(fit_figure(formula, trained.actual, trained.predicted, "each predicted while held out"))
    with suppress(PerfxError):  # There may be no other row that the formula can take.
        others = apply(formula, table, training.others)
        blocks += _outcome(others, table, "other point")
        data["other_rows"] = _applied_data(others, table)
    blocks += notes(
        [
            *trained.notes,
            *dropped_notes(trained.dropped),
            f"The error is the mean absolute relative error over {trained.groups:,} {held}, with its 95% "
            "interval. Counters and terms were chosen afresh in each fold, without the held-out rows.",
        ]
    )
    data |= {
        "version": training.version,
        "error": formula.error,
        "error_low": low,
        "error_high": high,
        "baseline_error": trained.baseline_error,
        "confident": trained.confident,
        "hold_out": trained.hold_out,
        "dropped": trained.dropped,
        "held_out": _pairs(table, trained.rows, trained.actual, trained.predicted),
        "notes": list(filter(None, [leak, *trained.notes])),
    }
    return Answer(f"{table.experiment.name} · model of {formula.target} · {formula.trained_on}", blocks, data)


def dropped_notes(dropped: Mapping[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in dropped.items():
        by_reason.setdefault("redundant" if reason.startswith("repeats") else reason, []).append(name)
    return [f"Dropped as {reason}: {first_few(names, _MOST_NAMED)}." for reason, names in by_reason.items()]


def applied_answer(scope: Scope, name: str, formula: Formula, questions: Sequence[str] = ()) -> Answer:
    table = scope.table
    applied = apply(formula, table, scope.rows)
    origin = f"Trained on {formula.trained_on}. Its error on held-out rows was {formula.error:.1%}."
    blocks, data = _formula_parts(applied, table, questions, {})
    blocks[:0] = [Paragraph(origin), *_outcome(applied, table, "point")]
    if applied.error is not None:
        blocks.append(
            fit_figure(formula, applied.actual, applied.predicted, "training rows may be among them")
        )
    if applied.error is None or len(applied.rows) <= _MOST_LISTED:
        rows = [
            [pair["uid"], _amount(pair["actual"], formula.unit), _amount(pair["predicted"], formula.unit)]
            for pair in _pairs(table, applied.rows, applied.actual, applied.predicted)[:_MOST_PREDICTIONS]
        ]
        blocks.append(Grid.of(("uid", "measured", "predicted"), rows, ("measured", "predicted")))
    data |= {"version": scope.version, "held_out_error": formula.error, **_applied_data(applied, table)}
    title = heading(table.experiment.name, scope.version, f"model {name} of {formula.target}")
    return Answer(title, [*blocks, *notes(scope.notes)], data)


def _amount(value: float | None, unit: str) -> str:
    return "" if value is None else format_quantity(value, unit)


def _formula_parts(
    applied: AppliedModel, table: Table, questions: Sequence[str], usage: Mapping[str, float]
) -> tuple[list[Block], dict[str, Any]]:
    formula, ranks = applied.formula, ranking(applied)
    asked = [what_if(applied, question, list(table.dimensions)) for question in questions]
    head, *lines = formula.sum.lines(formula.target)
    rows = [
        (r.name, f"{r.swing:.1%}", f"{r.elasticity / 10:+.2%}", f"{usage[r.name]:.0%}" if usage else "")
        for r in ranks[:_MOST_LISTED]
    ]
    headings = ("input", "typical effect", "if 10% more", "chosen in folds")
    blocks: list[Block] = [block for answer in asked for block in _what_if_blocks(answer, applied)]
    if made_of := parts(applied):
        shares = [(p.name, format_quantity(p.amount, formula.unit), f"{p.share:.0%}") for p in made_of]
        titles = (f"what {formula.target} is made of", "mean", "share")
        blocks += [Grid.of(titles, shares, titles[1:]), Paragraph(_PARTS, "faint")]
    blocks.append(Grid.of(headings, rows, headings[1:]))
    if len(formula.sum.terms) <= _MOST_LISTED:
        blocks.append(Preformatted([head, *lines]))
    else:
        count = counted(len(formula.sum.terms), "small term")
        blocks.append(
            Paragraph(f"The formula has {count}: --json gives them, and --terms 12 fewer.", "faint")
        )
    return blocks, {
        "experiment": table.experiment.name,
        "target": formula.target,
        "formula": " ".join([head, *lines]).replace("= + ", "= ", 1),
        "log": formula.sum.log,
        "intercept": sum(weight for weight, term in formula.sum.terms if not term.powers),
        "terms": [str(term) for _, term in formula.sum.terms if term.powers],
        "coefficients": [weight for weight, term in formula.sum.terms if term.powers],
        "limits": [term.limits for _, term in formula.sum.terms if term.powers],
        "scale": str(formula.sum.scale),
        "parts": [part._asdict() for part in made_of],
        "ranking": [rank._asdict() for rank in ranks],
        "what_if": [
            {
                **answer._asdict(),
                "change": answer.after / answer.before - 1,
                "outside": list(answer.outside),
                "extrapolates": bool(answer.outside),
            }
            for answer in asked
        ],
    }


def _what_if_blocks(answer: WhatIf, applied: AppliedModel) -> list[Block]:
    formula = applied.formula
    before, after = (format_quantity(value, formula.unit) for value in (answer.before, answer.after))
    sentence = (
        f"With {answer.question}, mean {formula.target} goes from {before} to {after}: "
        f"{answer.after / answer.before - 1:+.1%} "
        f"({answer.low:+.1%} to {answer.high:+.1%} among the folds' formulas)."
    )
    if answer.followers:
        sentence += (
            f" {counted(len(answer.followers), 'other input')} moved with it, as in the training rows."
        )
    elif not answer.unused:
        sentence += " All other inputs are held fixed, which a real change may not do."
    lacking = first_few(answer.unused, _MOST_NAMED)
    unused = f"The formula does not contain {lacking}, so it cannot tell that effect." if lacking else ""
    return [
        Paragraph(sentence),
        *notes([unused, _extrapolation(answer.outside)], "warning"),
    ]


def _outcome(applied: AppliedModel, table: Table, noun: str) -> list[Block]:
    formula, count = applied.formula, counted(len(applied.rows), noun)
    codes = table.rows.environment.codes[applied.rows]
    hosts = {
        table.where_measured(row) for row in applied.rows[np.unique(codes, return_index=True)[1]].tolist()
    }
    other_hosts = sorted(hosts - {formula.host})
    warnings = [_extrapolation(applied.outside)]
    if other_hosts:
        warnings.append(
            f"It was trained on {formula.host}, but these rows include {first_few(other_hosts, _MOST_NAMED)}."
        )
    sentence = f"Applied to {count}." if applied.error is None else f"Error on {count}: {applied.error:.1%}."
    return [Paragraph(sentence), *notes(warnings, "warning")]


def _extrapolation(outside: Mapping[str, Mask]) -> str:
    if not outside:
        return ""
    rows = np.any(list(outside.values()), axis=0)
    share = f"{rows.sum():,} of {len(rows):,} rows"
    return f"Extrapolation: in {share}, {first_few(list(outside), _MOST_NAMED)} left the training range."


def _pairs(table: Table, rows: Ints, actual: Floats, predicted: Floats) -> list[dict[str, Any]]:
    columns = map(values_of, (table.uids[rows], actual, predicted))
    return [dict(zip(("uid", "actual", "predicted"), row, strict=True)) for row in zip(*columns, strict=True)]


def _applied_data(applied: AppliedModel, table: Table) -> dict[str, Any]:
    outside = np.any([np.zeros(len(applied.rows), bool), *applied.outside.values()], axis=0).tolist()
    pairs = _pairs(table, applied.rows, applied.actual, applied.predicted)
    rows = [pair | {"extrapolates": beyond} for pair, beyond in zip(pairs, outside, strict=True)]
    return {"error": applied.error, "predictions": rows}

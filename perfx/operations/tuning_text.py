"""What a search or a reduction found, for people."""

from collections.abc import Mapping
from dataclasses import replace

from perfx.core.columns import Value, as_text
from perfx.core.text import counted
from perfx.core.units import format_quantity
from perfx.measuring.tuning.goal import Outcome
from perfx.measuring.tuning.judging import EXACT
from perfx.measuring.tuning.plan import FLAGS
from perfx.measuring.tuning.reducer import Reduced
from perfx.render.comparison_text import change_text, comparison_blocks, interval_text
from perfx.render.document import Block, Paragraph, Preformatted
from perfx.render.styled import Styled, joined, painted
from perfx.stats.comparison_report import Report


def outcome_blocks(outcome: Outcome) -> list[Block]:
    """The conclusion comes last, where a terminal leaves it in view."""
    aims = ", ".join(
        f"{'highest' if o.better == 'higher' else 'lowest'} {o.name}" for o in outcome.objectives
    )
    count = counted(len(outcome.trace), "evaluation")
    blocks: list[Block] = [
        Paragraph(f"{outcome.experiment} · {aims} · {count} · {outcome.ending}", "heading")
    ]
    if outcome.confirmation:
        blocks += _brief(outcome.confirmation)
    if outcome.frontier:
        blocks.append(
            Preformatted(
                ["Frontier:", *(Styled("  ", _row(outcome, row)) for row in outcome.frontier)], wraps=True
            )
        )
    if outcome.best:
        blocks += [
            Paragraph(text) for text in (Styled("Best: ", _row(outcome, outcome.best)), *_verdict(outcome))
        ]
    elif outcome.ending != "interrupted":
        blocks.append(Paragraph("No point worked.", "bad"))
    return blocks


def _brief(report: Report) -> list[Block]:
    """The comparison, less the samples that each doubt needs, which for near twins run to thousands."""
    return comparison_blocks(
        replace(report, comparisons=[replace(c, needs=None) for c in report.comparisons])
    )


def _row(outcome: Outcome, row: Mapping[str, Value]) -> str:
    amounts = (format_quantity(float(row[o.name] or 0), o.unit) for o in outcome.objectives)
    values = {name: as_text(row[name]) for name in outcome.parameters if row.get(name) is not None}
    settings = " ".join(text if name == FLAGS else f"{name}={text}" for name, text in values.items())
    return joined(
        [painted(str(row["uid"]), "faint"), *(painted(a, "strong") for a in amounts), settings], "  "
    )


def _verdict(outcome: Outcome) -> list[str]:
    report, gain = outcome.confirmation, outcome.gain
    if not report:
        return ["It is the best of what was tried, and was not measured again."]
    if not gain:
        return [f"No better than {report.baseline}: no leader was ahead of it beyond doubt."]
    change = f"{report.metric.name} {change_text(gain.ratio)}"
    if gain.low is None:
        return [f"{change} against {report.baseline}, but with no interval, so it is not confirmed."]
    if gain.verdict != "faster":
        return [f"No better than {report.baseline} in practice: {change}."]
    exactly = "exactly" if report.metric.name in EXACT else f"95% interval {interval_text(gain)}"
    lines: list[str] = [Styled(f"Confirmed against {report.baseline}: ", (change, "good"), f" ({exactly}).")]
    if outcome.best and len(as_text(outcome.best.get(FLAGS)).split()) > 2:
        lines.append(f"`perfx reduce {gain.candidate[:8]}` finds the flags that matter.")
    return lines


def reduced_blocks(reduced: Reduced) -> list[Block]:
    blocks = [block for report in (reduced.gain, reduced.worth) if report for block in _brief(report)]
    if reduced.row:
        total, base = len(reduced.kept) + len(reduced.dropped), reduced.base or "no flags"
        if reduced.kept:
            verdict = f"Kept {len(reduced.kept)} of {counted(total, 'flag')} beyond {base}."
        else:
            verdict = f"No gain over {base} could be shown." if total else "It has no flags beyond its base."
        blocks += [Paragraph(verdict), Paragraph(f"Reduced: {reduced.row['uid']}  {reduced.flags}")]
    return blocks

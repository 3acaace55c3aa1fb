"""What a search or a reduction found, for people."""

from collections.abc import Mapping
from dataclasses import replace

from perfx.core.columns import Value, as_text
from perfx.core.text import counted
from perfx.core.units import format_quantity
from perfx.measuring.tuning.flag_use import FLAGS
from perfx.measuring.tuning.goal import ObjectiveValue, Outcome, Portable
from perfx.measuring.tuning.judging import EXACT
from perfx.measuring.tuning.reducer import Reduced
from perfx.measuring.tuning.workloads import Workloads, workload_name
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
    if outcome.workloads.parameters:
        blocks.append(Paragraph(_workloads_text(outcome.workloads)))
    if confirmation := outcome.confirmation:
        blocks += _brief(confirmation.leaders)
        if by_workload := confirmation.winner_by_workload:
            blocks += _brief(by_workload)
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
        if outcome.portable:
            blocks.append(Paragraph(_portable_text(outcome.portable)))
    elif outcome.ending != "interrupted":
        blocks.append(Paragraph("No point worked.", "bad"))
    return blocks


def _workloads_text(workloads: Workloads) -> str:
    searched, unseen = (", ".join(map(workload_name, part)) for part in workloads)
    text = f"Searched by the geometric mean of {searched}."
    return f"{text} The search did not see {unseen}." if unseen else text


def _brief(report: Report) -> list[Block]:
    """The comparison, less the samples that each doubt needs, which for near twins run to thousands."""
    return comparison_blocks(
        replace(report, comparisons=[replace(c, needs=None) for c in report.comparisons])
    )


def _row(outcome: Outcome, row: Mapping[str, Value]) -> str:
    of_row = [ObjectiveValue(float(row.get(objective.name) or 0)) for objective in outcome.objectives]
    amounts = []
    for figure, objective in zip(
        outcome.figures.get(str(row["uid"]), of_row), outcome.objectives, strict=True
    ):
        amount = format_quantity(figure.value, objective.unit)
        amounts.append(f"{amount} less waits" if figure.less_waits else amount)
    if outcome.workloads.parameters:
        amounts[-1] += " (mean of those searched)"
    values = {name: as_text(row[name]) for name in outcome.parameters if row.get(name) is not None}
    settings = " ".join(text if name == FLAGS else f"{name}={text}" for name, text in values.items())
    return joined(
        [painted(str(row["uid"]), "faint"), *(painted(a, "strong") for a in amounts), settings], "  "
    )


def _verdict(outcome: Outcome) -> list[str]:
    if not outcome.confirmation:
        return ["It is the best of what was tried, and was not measured again."]
    report, gain = outcome.confirmation.leaders, outcome.gain
    if not gain:
        return [f"No better than {report.baseline}: no leader was ahead of it beyond doubt."]
    change = f"{report.metric.name} {change_text(gain.ratio)}"
    if outcome.workloads.parameters:
        change += f" over {len(outcome.workloads.every)} workloads"
    if gain.low is None:
        return [f"{change} against {report.baseline}, but with no interval, so it is not confirmed."]
    if gain.verdict != "faster":
        return [f"No better than {report.baseline} in practice: {change}."]
    exactly = "exactly" if report.metric.name in EXACT else f"95% interval {interval_text(gain)}"
    lines: list[str] = [Styled(f"Confirmed against {report.baseline}: ", (change, "good"), f" ({exactly}).")]
    if each := outcome.confirmation.winner_by_workload:
        pairs = zip(each.labels, each.comparisons, strict=True)
        if worse := [f"{label}, {change_text(c.ratio)}" for label, c in pairs if c.verdict == "slower"]:
            lines.append(f"But it is worse on {'; '.join(worse)}.")
    if outcome.best and len(as_text(outcome.best.get(FLAGS)).split()) > 2:
        lines.append(f"`perfx reduce {gain.candidate[:8]}` finds the flags that matter.")
    return lines


def _portable_text(portable: Portable) -> str:
    row, gain = portable
    found = f"Portable: {row['uid']}  {row[FLAGS]}"
    if not gain:
        return f"{found}  (nothing without -march=native was ahead of it beyond doubt)"
    doubt = "unconfirmed" if gain.low is None else interval_text(gain)
    return f"{found}  ({change_text(gain.ratio)}; {doubt})"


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

"""What a bisection found, as a document and as JSON."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from perfx.analyses.bisection.search import Change, Difference, Outcome
from perfx.core.columns import as_text
from perfx.core.dimension import STANDARD_METRICS, Dimension
from perfx.core.text import counted
from perfx.core.version import Commit
from perfx.measuring.bench import title_of
from perfx.measuring.commit_bench import CommitBench
from perfx.operations.job import Finished
from perfx.render.comparison_text import change_text, comparison_blocks
from perfx.render.document import Answer, Block, Grid, Paragraph, notes
from perfx.runners.point import Point
from perfx.stats.comparison import Comparison, Pairs
from perfx.stats.comparison_report import Report
from perfx.stats.student import ALPHA
from perfx.storage.store import Store

_MOST_LISTED = 20


def bisect_answer(
    store: Store,
    point: Point,
    outcome: Outcome,
    bench: CommitBench,
    commit: Callable[[str], Commit],
    metric_name: str,
    tolerance: float,
    remarks: Sequence[str],
) -> Finished:
    """Every figure is from the samples that confirmed it, which played no part in finding it."""
    metric = metric_named(store, point.experiment, metric_name)
    differences = [*(change.difference for change in outcome.changes), outcome.ends]
    alpha = ALPHA / len(differences)
    comparisons = [_comparison(point, each, bench, metric, tolerance, alpha) for each in differences]
    labels = [f"{difference.old[:7]} → {difference.new[:7]}" for difference in differences]
    labels[-1] += " (the ends)"
    blocks: list[Block] = []
    for change, comparison in zip(outcome.changes, comparisons, strict=False):
        blocks += _change_blocks(change, comparison, metric, commit)
    if not outcome.changes:
        blocks.append(Paragraph(_no_change(outcome.ends, comparisons[-1], metric)))
    report = Report("", "", metric, tolerance, comparisons, labels)
    blocks += comparison_blocks(report, titled=False)

    record, samples = bench.record, sum(len(run.samples) for run in bench.runs)
    builds = len({*record.programs, *record.failures})
    skipped = {
        key: record.failures[key] for key in sorted(outcome.broken, key=lambda key: commit(key).date or 0)
    }
    remarks = [*remarks, *dict.fromkeys(bench.notes)]
    if bench.resumed_samples:
        remarks.append(f"Resumed, keeping {counted(bench.resumed_samples, 'sample')}. --fresh starts anew.")
    if skipped:
        names = ", ".join(key[:7] for key in list(skipped)[:_MOST_LISTED])
        remarks.append(f"Skipped {counted(len(skipped), 'commit')} that did not build or run: {names}.")
    values = " ".join(f"{name}={as_text(value)}" for name, value in point.parameters.items())
    if point.packed.recipe.is_bench:
        values = title_of(bench.runs[0]) if bench.runs else ""
    cost = f"{counted(builds, 'build')} and {counted(samples, 'sample')}"
    blocks += notes([*remarks, f"{cost}{f' of {values}' if values else ''}, kept in {point.experiment}."])

    changes = [
        _change_json(change, comparison, commit)
        for change, comparison in zip(outcome.changes, comparisons, strict=False)
    ]
    ends = msgspec.to_builtins(comparisons[-1])
    nobody = {"commit": None, "subject": None, "parent": None, "candidates": [], "comparison": ends}
    data = (changes[0] if changes else nobody) | {
        "changes": changes,
        "functions": [],
        "ends": ends,
        "metric": metric.name,
        "experiment": point.experiment,
        "uid": point.uid,
        "parameters": point.parameters,
        "builds": builds,
        "samples": samples,
        "skipped": [{"commit": key, "reason": reason} for key, reason in skipped.items()],
        "notes": remarks,
    }
    return Finished(Answer(blocks=blocks, data=data), _summary(outcome, comparisons[0]), show=True)


def metric_named(store: Store, experiment: str, name: str) -> Dimension:
    """The metric with its unit and direction. The experiment does not exist until something is measured."""
    dimensions = store.experiment(experiment).dimensions if experiment in store else ()
    known = STANDARD_METRICS | {dimension.name: dimension for dimension in dimensions}
    return known.get(name, Dimension(name, "metric"))


def _comparison(
    point: Point,
    difference: Difference,
    bench: CommitBench,
    metric: Dimension,
    tolerance: float,
    alpha: float,
) -> Comparison:
    if not difference.looks:
        return Comparison.of_same_program(point.uid, point.parameters)
    old, new = (bench.joined(commit, difference.looks) for commit in (difference.old, difference.new))
    pairs = Pairs.of_runs([(old, new)], metric)
    [found] = pairs.comparisons(metric.better or "lower", tolerance, alpha)
    # The search looks several times, so it asks more of a difference than one look at 95% does.
    if not difference.certain and found.verdict in ("faster", "slower"):
        return replace(found, verdict="unclear")
    return found


def _change_blocks(
    change: Change, comparison: Comparison, metric: Dimension, commit: Callable[[str], Commit]
) -> list[Block]:
    size = change_text(comparison.ratio) if comparison.ratio is not None else "an amount with no ratio"
    if len(change.candidates) == 1:
        culprit = commit(change.candidates[0])
        return [Paragraph(f"{culprit.hash[:7]} changed {metric.name} by {size}: {culprit.subject}")]
    count = len(change.candidates)
    rows = [[key[:7], commit(key).subject] for key in change.candidates[:_MOST_LISTED]]
    return [
        Paragraph(
            f"{metric.name} changed by {size} within {count:,} commits, but no one of them could be blamed:"
        ),
        Grid.of(["", ""], rows),
        *notes([f"and {count - _MOST_LISTED:,} more" if count > _MOST_LISTED else ""]),
    ]


def _no_change(ends: Difference, comparison: Comparison, metric: Dimension) -> str:
    if not ends.looks:
        return "No commit is to blame: both ends build the same program, with the same files."
    if ends.certain:
        return "No commit is to blame: the ends seemed to differ, but fresh samples did not bear that out."
    if comparison.verdict == "same":
        return f"No commit is to blame: {metric.name} is the same at both ends."
    return (
        "No commit is blamed: the ends do not differ with the 99% confidence that a search needs. "
        "A larger --max-runs can find a smaller change."
    )


def _change_json(change: Change, comparison: Comparison, commit: Callable[[str], Commit]) -> dict[str, Any]:
    culprit = commit(change.candidates[0]) if len(change.candidates) == 1 else None
    return {
        "commit": culprit and culprit.hash,
        "subject": culprit and culprit.subject,
        "parent": change.difference.old,
        "candidates": change.candidates,
        "comparison": msgspec.to_builtins(comparison),
    }


def _summary(outcome: Outcome, first: Comparison) -> str:
    if not outcome.changes:
        return "no change"
    candidates = outcome.changes[0].candidates
    who = candidates[0][:7] if len(candidates) == 1 else counted(len(candidates), "candidate")
    return f"{who}: {change_text(first.ratio)}"

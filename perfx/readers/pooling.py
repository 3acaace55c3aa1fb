"""Pooling: the repeats of a point within one source become the samples of one run."""

from collections import defaultdict
from dataclasses import replace

import msgspec
import numpy as np

from perfx.core.columns import Coded, Floats, Ints, Mask, coded, combine, spans
from perfx.core.run_table import SUMMARY_FIELDS, RunTable, details_key, details_of

_N, _MEDIAN, _MEAN = map(SUMMARY_FIELDS.index, ("n", "median", "mean"))


def point_keys(runs: RunTable) -> Ints:
    """Give each run a number that is equal for the runs of one point, environment and version."""
    columns = [runs.environment, runs.version, *runs.parameters.values()]
    if runs.uid.any():
        columns.append(coded(runs.uid))
    return combine(columns, len(runs))


def sample_rounds(counts: Ints) -> Ints:
    """Number the samples of each run from 0."""
    return spans(np.zeros_like(counts), counts).astype(np.int32)


def pooled(runs: RunTable) -> RunTable:
    """Join the runs that have the same key, in order of first appearance. A failed repeat fails the run."""
    key = point_keys(runs)
    ordered = np.sort(key)
    if (ordered[1:] != ordered[:-1]).all():
        return runs
    _, firsts, group = np.unique(key, return_index=True, return_inverse=True)
    order = np.argsort(firsts[group], kind="stable")
    starts = np.flatnonzero(np.diff(group[order], prepend=-1))  # Where each pooled run starts in `order`.
    samples = spans(runs.offsets[order], runs.counts[order])
    counts = np.add.reduceat(runs.counts[order], starts, dtype=np.int32)
    rounds, executions = sample_rounds(counts), runs.sample_execution[samples]
    if executions.any():
        # Each repeat counts its executions from 1, so they are shifted by the samples that come before it.
        executions += np.where(executions > 0, rounds - runs.sample_round[samples], 0)
    return replace(
        runs.take(order[starts]),
        status=np.maximum.reduceat(runs.status[order], starts),
        started=np.fmin.reduceat(runs.started[order], starts),
        details=_pooled_details(runs.details[order], starts),
        counts=counts,
        sample_status=runs.sample_status[samples],
        sample_round=rounds,
        sample_execution=executions,
        metrics={name: values[samples] for name, values in runs.metrics.items()},
        summaries={name: _pooled_summaries(rows[order], starts) for name, rows in runs.summaries.items()},
    )


def _first_where(wanted: Mask, starts: Ints) -> Ints:
    """Find each run's first repeat that is wanted, or its very first if none is."""
    rows = np.minimum.reduceat(np.where(wanted, np.arange(len(wanted)), len(wanted)), starts)
    return np.where(rows < len(wanted), rows, starts)


def _pooled_details(details: Coded, starts: Ints) -> Coded:
    """A run has the details of its first repeat with a message, and the messages of all its repeats."""
    messages = details.map(lambda key: details_of(key).message)
    if not any(messages.levels):
        return details[starts].pruned()
    has_message = messages.where(bool)
    chosen = details[_first_where(has_message, starts)].pruned()
    rows = np.flatnonzero(has_message)
    by_run: dict[int, dict[str, None]] = defaultdict(dict)
    for run, message in zip(starts.searchsorted(rows, "right") - 1, messages[rows].tolist(), strict=True):
        by_run[run][str(message)] = None
    codes, levels = chosen.codes.astype(np.int64), list(chosen.levels)
    for run, texts in by_run.items():
        if len(texts) > 1:
            joined = msgspec.structs.replace(details_of(chosen.at(run)), message="\n".join(texts))
            codes[run] = len(levels)
            levels.append(details_key(joined))
    return Coded.from_codes(codes, levels)


def _pooled_summaries(summary: Floats, starts: Ints) -> Floats:
    """A run's only summary stays whole. Of several, only the count and the mean carry over."""
    given = np.asarray(~np.isnan(summary).all(axis=1))
    centres = np.where(np.isnan(summary[:, _MEAN]), summary[:, _MEDIAN], summary[:, _MEAN])
    weights = np.where(np.isnan(centres), 0, np.fmax(summary[:, _N], 1))
    total = np.add.reduceat(weights, starts)
    several = (np.add.reduceat(given, starts) > 1) & (total > 0)
    counted = np.logical_and.reduceat((summary[:, _N] > 0) | ~given, starts)
    result = summary[_first_where(given, starts)]
    result[several] = np.nan
    result[several & counted, _N] = total[several & counted]
    result[several, _MEAN] = (
        np.add.reduceat(np.nan_to_num(centres) * weights, starts)[several] / total[several]
    )
    return result

"""`--against`: the working tree against a revision, each built apart and measured in the same rounds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from perfx.core.columns import Value, as_text
from perfx.core.dimension import STANDARD_METRICS
from perfx.core.errors import PerfxError
from perfx.core.git import commits_between, merge_base, resolve_commit
from perfx.core.records import Run
from perfx.core.text import counted, tallied
from perfx.core.version import Commit
from perfx.measuring.footprints import footprints
from perfx.measuring.revisions import Revisions
from perfx.measuring.source import Source
from perfx.measuring.sweep import plan_versions
from perfx.operations.gate import apply_gate, check_limit
from perfx.operations.job import Finished, Job, Options, Plan, Result, Session
from perfx.operations.results import first_point, measured_answer, result_sheets, tally
from perfx.operations.suite_comparisons import SuiteRuns, suite_reports
from perfx.render.comparison_text import change_text, comparison_blocks
from perfx.render.document import Block, notes
from perfx.runners.link import HostError
from perfx.runners.point import Point
from perfx.stats.comparison import TOLERANCE, Comparison, Pairs, verdict_of
from perfx.stats.comparison_report import Mean, Report
from perfx.storage.store import Store

_TIME = STANDARD_METRICS["time"]
_WORKING_TREE = "the working tree"


@dataclass(frozen=True)
class Against:
    revision: str
    tolerance: float = TOLERANCE
    fail_if_slower: float | None = None

    def __post_init__(self) -> None:
        check_limit(self.tolerance, "tolerance")
        check_limit(self.fail_if_slower)


def against_revision(
    store: Store,
    source: Source,
    points: Sequence[Mapping[str, Value]],
    against: Against,
    options: Options,
    *,
    experiment: str = "",
    merge: bool = False,
    afterwards: Callable[[Store, Result], None] | None = None,
) -> Job:
    """The plan has each point twice: at the revision, and then in the working tree.

    `afterwards` is given the working tree's runs.
    """
    if options.detach:
        raise PerfxError("--against gives its verdict when the runs are in, so it cannot go with --detach.")
    revisions = Revisions(source, points)
    commit, head = resolve_commit(revisions.top, against.revision), revisions.working.version.commit
    base = merge_base(revisions.top, commit.hash, head.hash) if head else ""
    is_later = head is not None and base == head.hash != commit.hash
    old = revisions.at(commit, precedes=head.hash if head and not is_later else "")
    plan = plan_versions(store, [old, revisions.working], points, options, experiment=experiment, merge=merge)
    remarks = revisions.notes
    if base and (ahead := commits_between(revisions.top, base, commit.hash, first_parent=False)):
        remarks.append(
            f"{against.revision} has {counted(len(ahead), 'commit')} that the working tree lacks. "
            f"To judge only your own changes, compare with {base[:7]}."
        )
    plan = replace(plan, baselines=frozenset(plan.points[::2]))
    labels = _labels(plan.points[1::2])

    def work(store: Store, session: Session) -> Finished:
        identical = _identical(session, plan)
        differing = {point: point for point in plan.points if point.uid not in identical}
        result = session.measure(plan.with_points(differing)) if differing else Result(ok=True)
        paired = {} if plan.points[0].is_suite else _pairs_by_environment(result)
        reports = [
            _report(_title(against.revision, commit), pairs, list(identical.values()), labels, against, host)
            for host, pairs in (paired or {"": []}).items()
            if pairs or identical
        ]
        if plan.points[0].is_suite:
            sides = [
                _suite_sides(result, uid, _title(against.revision, commit), label if len(labels) > 1 else "")
                for uid, label in labels.items()
                if uid not in identical
            ]
            reports += suite_reports(store, plan.points[0].experiment, sides, against.tolerance)
        blocks: list[Block] = [block for report in reports for block in comparison_blocks(report)]
        blocks += notes([*remarks, _identical_note(len(identical), len(labels))])
        data = {
            "experiment": plan.points[0].experiment,
            "against": {"revision": against.revision, "commit": commit.hash, "subject": commit.subject},
            "comparisons": [row for report in reports for row in report.records()],
            "identical": list(identical),
            "notes": remarks,
        }
        answer = measured_answer(store, plan, result, result_sheets(store, result), blocks, data)
        apply_gate(answer, reports, against.fail_if_slower)
        if afterwards:
            afterwards(store, result.without_baselines())
        return Finished(
            answer, tally(result) or _summary(reports), first_point(plan, result), True, result.notes
        )

    return Job(store, plan, work, f"{plan.title} against {against.revision}")


def _suite_sides(result: Result, uid: str, baseline: str, label: str) -> tuple[SuiteRuns, SuiteRuns]:
    old = SuiteRuns(baseline, result.runs_of(uid, baseline=True))
    return old, SuiteRuns(label or _WORKING_TREE, result.runs_of(uid))


def _identical(session: Session, plan: Plan) -> dict[str, Point]:
    """By UID, the points whose two builds hold the same of all that a run can use."""
    try:
        built = footprints(session, plan)
    except HostError:
        if not session.cancelled:
            raise
        return {}
    return {
        new.uid: new
        for old, new in zip(plan.points[::2], plan.points[1::2], strict=True)
        if not built[new].failure
        and (old.version == new.version or (built[new].digest and built[old] == built[new]))
    }


def _pairs_by_environment(result: Result) -> dict[str, list[tuple[Run, Run]]]:
    """Each run of the working tree after its baseline, by the name of the host if there are several."""
    olds = {(run.environment["host"], run.uid): run for run in result.runs if run.id in result.baseline_ids}
    several = len({host for host, _ in olds}) > 1
    pairs: dict[str, list[tuple[Run, Run]]] = {}
    for new in result.without_baselines().runs:
        if old := olds.get((new.environment["host"], new.uid)):
            pairs.setdefault(str(new.environment["host"]) if several else "", []).append((old, new))
    return pairs


def _report(
    baseline: str,
    pairs: Sequence[tuple[Run, Run]],
    identical: Sequence[Point],
    labels: Mapping[str, str],
    against: Against,
    host: str,
) -> Report:
    good = [(old, new) for old, new in pairs if old.status == new.status == "ok"]
    comparisons = [Comparison.of_same_program(point.uid, point.parameters) for point in identical]
    mean = None
    if good:
        measured = Pairs.of_runs(good, _TIME)
        comparisons += measured.comparisons("lower", against.tolerance)
        mean = measured.geometric_mean("lower", against.tolerance)
    places = {uid: place for place, uid in enumerate(labels)}
    comparisons.sort(key=lambda comparison: places[comparison.candidate])
    names, means = [labels[comparison.candidate] for comparison in comparisons], []
    if mean:
        mean = _diluted(mean, len(good) / len(comparisons), against.tolerance)
        means = [Mean.of(mean, baseline, _WORKING_TREE, comparisons, names, "lower")]
    failed = [f"{labels[new.uid]} ({new.status})" for _, new in pairs if new.status != "ok"]
    failed += [
        f"{labels[old.uid]} at {against.revision} ({old.status})" for old, _ in pairs if old.status != "ok"
    ]
    baseline = f"{baseline} @ {host}" if host else baseline
    return Report(baseline, _WORKING_TREE, _TIME, against.tolerance, comparisons, names, means, failed=failed)


def _diluted(mean: Comparison, share: float, tolerance: float) -> Comparison:
    """The geometric mean of all points, where this share was measured and the rest have a ratio of 1."""
    ratio, low, high = (None if end is None else end**share for end in (mean.ratio, mean.low, mean.high))
    if ratio is None or low is None or high is None:
        return replace(mean, ratio=ratio)
    verdict = verdict_of(ratio, low, high, "lower", tolerance)
    return replace(mean, ratio=ratio, low=low, high=high, verdict=verdict)


def _labels(points: Sequence[Point]) -> dict[str, str]:
    """By UID: a command's name or text, or the values in which a recipe's points differ."""
    first = points[0]
    varied = [
        key for key, value in first.parameters.items() if any(p.parameters.get(key) != value for p in points)
    ]

    def label(point: Point) -> str:
        values = point.parameters
        if point.packed.recipe.is_bench:
            title = as_text(values.get("name") or values["command"])
            rest = [
                key
                for key in varied
                if key not in ("name", "command") and as_text(values.get(key)) not in title
            ]
            return " ".join([title, *(f"{key}={as_text(values.get(key))}" for key in rest)])
        return " ".join(f"{key}={as_text(values.get(key))}" for key in varied) or point.packed.recipe.name

    return {point.uid: label(point) for point in points}


def _title(revision: str, commit: Commit) -> str:
    return commit.hash[:7] if commit.hash.startswith(revision) else f"{revision} ({commit.hash[:7]})"


def _identical_note(identical: int, total: int) -> str:
    if not identical:
        return ""
    if identical == total:
        return "Both sides built the same program, with the same files, so nothing was measured."
    return f"For {counted(identical, 'point')}, both sides built the same program, which was not measured."


def _summary(reports: Sequence[Report]) -> str:
    comparisons = [comparison for report in reports for comparison in report.comparisons]
    if len(comparisons) == 1:
        return f"{comparisons[0].verdict}: {change_text(comparisons[0].ratio)}"
    return tallied(comparison.verdict for comparison in comparisons)

"""Views: turning the options that choose rows and columns into a sheet, and saving them by name."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias, TypedDict, get_args

from msgspec.structs import replace

from perfx.core.columns import values_of
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.experiment import Experiment, Statistic, View
from perfx.storage.address import locate
from perfx.storage.store import Store
from perfx.tables.loading import open_table, split_address, with_whole_hosts
from perfx.tables.sheet import Sheet, make_sheet

Names: TypeAlias = str | Iterable[str]
"""One name, or several."""


class OtherViewOptions(TypedDict, total=False):
    """The view options without `where`, for a function that takes that one by position."""

    view: str | View
    """The view to start from: the name of a saved one, or the one that the explorer shows."""
    columns: Names
    sort: Names
    stat: Statistic | None
    group_by: Names
    pivot: str
    derive: Mapping[str, str] | None
    """Expressions, by the name of the column that each computes."""
    baseline: str
    pareto: Names
    all_versions: bool
    at: Names
    """The one host or version to keep, or both, as after each `@` of EXPERIMENT@HOST@VERSION."""
    limit: int | None
    """At most this many rows."""


class ViewOptions(OtherViewOptions, total=False):
    """The options of `perfx table`. One that is absent or empty leaves the view as it is."""

    where: str


def several(names: Names) -> tuple[str, ...]:
    if isinstance(names, str):
        return (names,) if names else ()
    return tuple(names)


def chosen_sheet(store: Store, address: str, options: ViewOptions) -> Sheet:
    """The rows and columns that the options choose. The address is EXPERIMENT[@HOST][@VERSION]."""
    name, at = split_address(store, address)
    view = chosen_view(store, name, options)
    for text in several(options.get("at", ())):
        at += with_whole_hosts(store, name, text.split("@"))
    return make_sheet(open_table(store, name, view), view, options.get("limit"), at)


def chosen_view(store: Store, address: str, options: ViewOptions) -> View:
    """The view that the options describe. Its column names are checked when it is applied."""
    _check(options)
    start = options.get("view") or View()
    if isinstance(start, str):
        start = saved_view(store.experiment(split_address(store, address)[0]), start)
    return replace(
        start,
        columns=several(options.get("columns", ())) or start.columns,
        where=options.get("where") or start.where,
        sort=several(options.get("sort", ())) or start.sort,
        statistic=options.get("stat") or start.statistic,
        group_by=several(options.get("group_by", ())) or start.group_by,
        pivot=options.get("pivot") or start.pivot,
        derived={**start.derived, **(options.get("derive") or {})},
        baseline=options.get("baseline", "").rpartition(":")[2] or start.baseline,
        pareto=several(options.get("pareto", ())) or start.pareto,
        all_versions=options.get("all_versions") or start.all_versions,
    )


def _check(options: ViewOptions) -> None:
    known = ViewOptions.__annotations__
    for option in options:
        if option not in known:
            raise PerfxError(f"No option is called {option}. {did_you_mean(option, known)}")
    check_statistic(options.get("stat") or "median")
    if (options.get("limit") or 0) < 0:
        raise PerfxError(f"The limit is a number of rows, so it cannot be {options['limit']}.")
    for column, expression in (options.get("derive") or {}).items():
        if not column.strip() or not expression.strip():
            raise PerfxError("A computed column takes NAME=EXPRESSION, as in 'rate=size / time'.")


def check_statistic(statistic: str) -> None:
    known = get_args(Statistic)
    if statistic not in known:
        raise PerfxError(f"No statistic is called {statistic}. {did_you_mean(statistic, known)}")


def uids_in(store: Store, name: str, texts: Sequence[str]) -> list[str]:
    """The whole UIDs of an experiment's points, each given as a UID, a unique prefix or EXPERIMENT:UID."""
    held = set(values_of(store.uids(name))) if len(texts) > 1 else set()  # Spares a search for each.
    return [text if text in held else uid_in(store, name, text) for text in texts]


def uid_in(store: Store, name: str, text: str) -> str:
    return locate(store, f"{name}:{text.removeprefix(f'{name}:')}").uid


def saved_view(experiment: Experiment, title: str) -> View:
    if title not in experiment.views:
        hint = did_you_mean(title, experiment.views) or "It has no saved views."
        raise PerfxError(f"{experiment.name} has no view called {title}. {hint}")
    return experiment.views[title]


def save_view(store: Store, name: str, title: str, view: View) -> None:
    """Save a view under a title, in place of any that has it."""
    if not title.strip():
        raise PerfxError("Give the view a name.")
    with store.transaction():
        experiment = store.experiment(name)
        store.put_experiment(replace(experiment, views=experiment.views | {title: view}))


def delete_view(store: Store, name: str, title: str) -> None:
    with store.transaction():
        experiment = store.experiment(name)
        saved_view(experiment, title)  # Refuses a title that it lacks.
        views = {other: view for other, view in experiment.views.items() if other != title}
        store.put_experiment(replace(experiment, views=views))

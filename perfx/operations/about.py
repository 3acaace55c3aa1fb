"""The `about` operation: what is noted of an experiment, and of the systems that it was measured on."""

from typing import Any

import numpy as np

from perfx.core.columns import Ints
from perfx.core.dimension import Dimension
from perfx.core.records import Environment
from perfx.operations.selection import Selection, shown_runs
from perfx.render.document import Answer, Block, Grid, Preformatted, Section, notes
from perfx.render.styled import painted
from perfx.storage.store import Store
from perfx.tables.cells import show_value
from perfx.tables.table import Table

_MOST_ENVIRONMENTS = 20
_LONGEST_FACT = 600
Disclosure = dict[str, dict[str, str]]
"""A source's own description of a system: by section, the text under each heading."""


def about(store: Store, selection: Selection) -> Answer:
    """Give the notes, credit and recipe, and each environment with all that its source discloses."""
    sheet = selection.sheet(store)
    table, experiment = sheet.table, sheet.table.experiment
    packed = store.recipe(experiment.name)
    recipe = ""
    if packed:
        role = "Stand-in recipe (another program)" if experiment.stand_in else "Recipe"
        recipe = f"{role}: {packed.recipe.name}. {packed.recipe.description}"
    credit = f"Credit: {experiment.credit}" if experiment.credit else ""
    blocks = [*notes(experiment.notes.split("\n"), "plain"), *notes([credit, recipe])]
    noted = {dimension.name: dimension.note for dimension in experiment.dimensions if dimension.note}
    if noted:
        blocks.append(Section("Columns", [_facts_grid(noted)]))

    rows = environment_rows(table, sheet.points)
    listed = rows[:_MOST_ENVIRONMENTS]
    environments: list[dict[str, Any]] = []
    for row, disclosure in zip(listed.tolist(), disclosures(store, table, listed), strict=True):
        facts = table.rows.environments[table.rows.environment.codes[row]]
        environments.append({"environment": facts, "disclosure": disclosure})
        if facts:
            blocks.append(
                Section(f"Environment: {table.where_measured(row)}", [_environment_grid(table, facts)])
            )
        blocks += [Section(title, disclosure_blocks(texts)) for title, texts in disclosure.items()]
    if len(rows) > len(listed):
        blocks += notes([f"The first {len(listed)} of {len(rows):,} environments. @HOST chooses another."])
    data = {
        "experiment": experiment.name,
        "notes": experiment.notes,
        "credit": experiment.credit,
        "recipe": packed.recipe.name if packed else None,
        "column_notes": noted,
        "environments": environments,
        "environment_count": len(rows),
    }
    return Answer(experiment.name, blocks or notes(["Nothing is noted."]), data)


def environment_rows(table: Table, points: Ints) -> Ints:
    """Return one of the rows for each of their environments, the oldest environment first."""
    ranks = table.rows.environment_rank[table.rows.environment.codes[points]]
    return points[np.unique(ranks, return_index=True)[1]]


def disclosures(store: Store, table: Table, rows: Ints) -> list[Disclosure]:
    """Read each row's disclosure. A bundle's features may have any shape, so only texts by section count."""
    found = []
    for run in shown_runs(store, table, rows):
        system = run.details.features.get("system")
        sections = system.items() if isinstance(system, dict) else ()
        found.append(
            {
                title: {name: text for name, text in texts.items() if isinstance(text, str) and text}
                for title, texts in sections
                if isinstance(texts, dict)
            }
        )
    return found


def disclosure_blocks(texts: dict[str, str]) -> list[Block]:
    """Short facts make a grid. Longer texts stand under their names, as they were laid out."""
    if not any("\n" in text or len(text) > _LONGEST_FACT for text in texts.values()):
        return [_facts_grid(texts)]
    return [
        Preformatted(
            [painted(name, "strong"), *(f"  {line}".rstrip() for line in text.split("\n"))], wraps=True
        )
        for name, text in texts.items()
    ]


def _environment_grid(table: Table, facts: Environment) -> Grid:
    described = {d.name: d for d in table.experiment.dimensions if d.role == "environment"}
    return _facts_grid(
        {
            name: str(show_value(value, described.get(name, Dimension(name, "environment"))))
            for name, value in facts.items()
        }
    )


def _facts_grid(texts: dict[str, str]) -> Grid:
    return Grid.of(("", ""), [(painted(name, "faint"), text) for name, text in texts.items()])

"""A report's comparisons as JSON, written from their columns."""

from collections.abc import Iterator, Sequence
from dataclasses import fields

from perfx.core.texts import Spliced, Texts
from perfx.render.json_table import json_cells, json_objects, json_records, json_text, json_texts
from perfx.stats.comparison import Comparison, Comparisons

_DEPTH_OF_VALUES = 3
"""A value lies in its comparison, in the list of them, and in the report."""


def comparisons_json(comparisons: Comparisons, labels: Sequence[str]) -> Iterator[str]:
    """Yield, in parts, the JSON of `Report.records`."""
    count = len(comparisons)
    cells: dict[str, Sequence[str]] = {name: json_cells(own) for name, own in comparisons.fields.items()}
    caveats = [json_text(texts, _DEPTH_OF_VALUES) for texts in comparisons.caveats]
    cells["caveats"] = Texts(comparisons.caveat_codes, caveats)
    cells["parameters"] = json_objects(comparisons.parameters, count, _DEPTH_OF_VALUES)
    label = Spliced.beside([Spliced.of(labels).map_parts(_escaped)], "", start='"', end='"')
    ordered = {each.name: cells[each.name] for each in fields(Comparison)}
    return json_records(ordered | {"label": label}, depth=1)


def _escaped(part: Texts) -> Texts:
    """Return the texts as they stand between the quotes of a JSON string."""
    return Texts(part.codes, [text[1:-1] for text in json_texts(part.levels)])

"""A data set's description, as OpenML's API or its web site gives it."""

import re
from dataclasses import replace

from msgspec import Struct

from perfx.core.columns import Coded
from perfx.core.dataset import Dataset
from perfx.core.dimension import Dimension, free_name
from perfx.core.experiment import Experiment
from perfx.core.run_table import RunTable
from perfx.readers.corrections import corrected
from perfx.readers.source import ROWS, ColumnRole, Imported, Options, Source
from perfx.readers.tools import arff
from perfx.readers.tools.tool_json import tool_json

_Texts = str | list[str] | None
_TIME_UNIT = re.compile(r"\btimes?\b[^.]{0,80}?\bin ((?:nano|micro|milli)?seconds)\b", re.IGNORECASE)


class _Feature(Struct):
    name: str


class Description(Struct):
    name: str
    id: str | int = ""
    data_id: str | int = ""
    description: _Texts = None
    licence: _Texts = None
    citation: _Texts = None
    creator: _Texts = None
    url: str = ""
    md5_checksum: str = ""
    default_target_attribute: _Texts = None
    row_id_attribute: _Texts = None
    ignore_attribute: _Texts = None
    features: list[_Feature] = []


def described(source: Source) -> Description:
    if '"data_set_description"' in source.head:
        wrapped = tool_json(source, dict[str, Description])
        return next(iter(wrapped.values()))
    return tool_json(source, Description)


def read(source: Source, options: Options) -> Imported:
    about = described(source)
    number = about.id or about.data_id
    if ROWS in source.members:
        imported = _with_rows(about, source.members[ROWS](), options)
    else:
        imported = _without_rows(about, options)
        hint = f"A description has no rows. `perfx import openml:{number}` downloads them."
        imported = replace(imported, messages=(*imported.messages, hint))
    text = _text(about.description)
    cited = re.search(
        r"\*\*(?:Citation|Please cite)\W*?\*\*:?(.*?)(?=\n\*\*|\Z)", text, re.DOTALL | re.IGNORECASE
    )
    credit = (
        f"OpenML data set {number}, {about.name}",
        _text(about.creator),
        f"Licence: {_text(about.licence)}" if about.licence else "",
        " ".join((_text(about.citation) or (cited[1] if cited else "")).split()),
    )
    dataset = imported.dataset.with_experiment(
        name=about.name, notes=text, credit=". ".join(filter(None, credit))
    )
    return replace(imported, dataset=dataset)


def _text(texts: _Texts) -> str:
    return ", ".join(texts) if isinstance(texts, list) else texts or ""


def _names(texts: _Texts) -> list[str]:
    return [name for part in _text(texts).split(",") if (name := part.strip(" \"'"))]


def _roles(about: Description, headings: list[str]) -> tuple[dict[str, ColumnRole], list[str]]:
    """Return each column's role, and the target's repeats, which OpenML lists as ignored."""
    targets = [name for name in _names(about.default_target_attribute) if name in headings]
    if not targets and _TIME_UNIT.search(_text(about.description)):
        targets = [name for name in headings if re.fullmatch(r"(?i)(run_?)?time_?\d*|run_?\d+", name)]
    stem = targets[0].rstrip("0123456789") if len(targets) == 1 else None
    repeats = [name for name in headings if name != stem and name.rstrip("0123456789") == stem]
    ignored = {*_names(about.ignore_attribute), *_names(about.row_id_attribute)}
    repeats = [name for name in repeats if name in ignored or name in targets]
    roles: dict[str, ColumnRole] = {
        name: "metric" if name in targets or name in repeats else "ignore" if name in ignored else "parameter"
        for name in headings
    }
    return roles, repeats if len(repeats) > 1 else []


def _time_unit(about: Description, measured: list[str]) -> tuple[str, list[str]]:
    """Return the unit that the text states for times, if the target is one, and a message that says so."""
    units = {unit.lower() for unit in _TIME_UNIT.findall(_text(about.description))}
    if (
        len(units) != 1
        or not measured
        or not re.search("run|time|duration|latency", measured[0], re.IGNORECASE)
    ):
        return "", []
    unit = units.pop()
    return unit, [f"{', '.join(measured)}: read as time in {unit}, since the description says so."]


def _without_rows(about: Description, options: Options) -> Imported:
    roles, repeats = _roles(about, [feature.name for feature in about.features])
    metrics = [name for name, role in roles.items() if role == "metric" and name not in repeats[1:]]
    unit, messages = _time_unit(about, repeats or metrics[:1])
    dimensions = {}
    if unit:
        dimensions["time"], metrics = Dimension("time", "metric", "s", "lower"), metrics[1:]
    for heading, role in roles.items():
        if role == "parameter" or (role == "metric" and heading in metrics):
            name = free_name(heading or "unnamed", dimensions)
            dimensions[name] = Dimension(name, role)
    experiment = Experiment(name=about.name, first_name=about.name, dimensions=tuple(dimensions.values()))
    return Imported(
        "OpenML description", corrected(Dataset(experiment, RunTable.of([])), options), tuple(messages)
    )


def _with_rows(about: Description, source: Source, options: Options) -> Imported:
    relation = arff.parse(source)
    roles, repeats = _roles(about, relation.headings)
    columns = zip(relation.headings, relation.columns, strict=True)
    numeric = {name for name, column in columns if not isinstance(column, Coded)}
    metrics = [name for name, role in roles.items() if role == "metric" and name in numeric]
    if not metrics:
        return arff.as_table(source, options, "OpenML", relation)
    unit, messages = _time_unit(about, repeats or metrics[:1])
    # The table reader joins the repeats, and they then go by the name of the first.
    stated = {name: role for name, role in roles.items() if name in metrics or role != "metric"}
    stated = {name: role for name, role in stated.items() if name not in repeats[1:]}
    options = replace(
        options,
        declared=stated,
        units=({metrics[0]: unit} if unit else {}) | dict(options.units),
        time=options.time or (metrics[0] if unit else ""),
    )
    imported = arff.as_table(source, options, "OpenML", relation)
    return replace(imported, messages=(*messages, *imported.messages))

"""The training set page of MuMMI (Multiple Metrics Modeling Infrastructure), as text copied from a browser.

The page states no units. Those here follow from its figures: `papi_tot_cyc` is 1 in every row, `nruntime` is
the inverse of the frequency, and power does not grow with the number of nodes.
"""

from collections import defaultdict

from perfx.core.columns import Value
from perfx.core.dimension import Dimension
from perfx.core.experiment import View
from perfx.core.records import Run
from perfx.readers.results import Result, assemble, by_metric
from perfx.readers.source import MOST_COLUMNS, Imported, Options, Source
from perfx.readers.values import as_number

_TEXT = ("application_name", "system_name", "input", "executable_name", "scenario")
_CHOSEN = ("processors", "num_mpi", "num_omppn", "frequency")
_GAPS = ("", "None", "NULL", "nan")
_POWERS = {"power_sys": "System", "power_cpu": "CPU", "power_mem": "Memory"}
_PER_NODE = (
    "Of one node, not of the job. The page does not say so, but its power does not grow with the nodes."
)
_DESCRIBED = {
    "frequency": Dimension("frequency", "parameter", "Hz"),
    "time": Dimension("time", "metric", "s", "lower", note="Derived: nruntime × scaling_factor."),
    **{
        name: Dimension(f"{name}_per_node", "metric", "W", label=f"{part} power per node", note=_PER_NODE)
        for name, part in _POWERS.items()
    },
    "nruntime": Dimension("nruntime", "counter", note="Seconds per cycle."),
    "scaling_factor": Dimension("scaling_factor", "counter", note="Total cycles."),
}


def read(source: Source, options: Options) -> Imported:
    lines = source.lines()
    start = next((i for i, line in enumerate(lines) if "application_name" in line), 0)
    # `Train` heads a check box, which has no cell.
    headings = [heading for heading in lines[start].split() if heading != "Train"]
    if len(headings) > MOST_COLUMNS or headings[:2] != ["application_name", "system_name"]:
        raise source.error("the header must start with application_name and system_name.", start + 1)

    points: dict[tuple[tuple[str, Value], ...], list[dict[str, float | None]]] = defaultdict(list)
    for number, line in enumerate(lines[start + 1 :], start + 2):
        if sum(as_number(word) is not None for word in line.split()) < 2:
            continue
        if len(cells := line.strip().split("\t")) != len(headings):
            cells = _cells(line.split(), headings)
        # Some headings stand twice. The first of each counts.
        row = dict.fromkeys(headings, "") | dict(zip(headings[::-1], cells[::-1], strict=False))
        numbers = [cell for heading, cell in row.items() if heading not in _TEXT and cell not in _GAPS]
        if len(cells) != len(headings) or None in map(as_number, numbers):
            raise source.error(f"this row does not fit the {len(headings)} columns of the header.", number)
        point = tuple(
            (h, _parameter(h, row[h])) for h in sorted(row, key=_TEXT.__contains__) if _is_chosen(h)
        )
        points[point].append(_sample(row))

    results = []
    for point, samples in points.items():
        parameters = dict(point)
        host = parameters.pop("system_name", None)
        results.append(Result(Run(parameters=parameters, environment={"host": host}), by_metric(samples)))
    used = dict.fromkeys(name for result in results for name in (*result.run.parameters, *result.samples))
    described = {dimension.name: dimension for dimension in _DESCRIBED.values()}
    dimensions = [
        described.get(name)
        or (
            Dimension(name, "parameter")
            if _is_chosen(name)
            else Dimension(name, "counter", label=f"{name} per cycle")
        )
        for name in used
    ]
    shown = ("processors", "num_omppn", "time", "frequency", *(_DESCRIBED[name].name for name in _POWERS))
    return assemble(
        "MuMMI page",
        source,
        options,
        results,
        dimensions,
        ["The page gives no units: time is derived, counters are per cycle, and power is per node."],
        views={"basic": View(columns=tuple(name for name in shown if name in used))},
    )


def _cells(words: list[str], headings: list[str]) -> list[str]:
    """The system's name runs up to the first number, and the input takes the words that are left over."""
    end = next((i for i in range(2, len(words)) if as_number(words[i]) is not None), 2)
    cells = [words[0], " ".join(words[1:end]), *words[end:]]
    if "input" in headings and (spare := len(cells) - len(headings) + 1) >= 0:
        at = headings.index("input")
        cells[at : at + spare] = [" ".join(cells[at : at + spare])]
    return cells


def _is_chosen(heading: str) -> bool:
    return heading in _TEXT or heading in _CHOSEN


def _parameter(heading: str, cell: str) -> Value:
    if heading in _TEXT or (number := as_number(cell)) is None:
        return cell or None
    return float(f"{number * 1e9:.12g}") if heading == "frequency" else number


def _sample(row: dict[str, str]) -> dict[str, float | None]:
    numbers = {heading: as_number(cell) for heading, cell in row.items() if not _is_chosen(heading)}
    per_cycle, cycles = numbers.get("nruntime"), numbers.get("scaling_factor")
    powers = {_DESCRIBED[name].name: numbers.pop(name) for name in _POWERS if name in numbers}
    return {"time": per_cycle * cycles if per_cycle and cycles else None, **powers, **numbers}

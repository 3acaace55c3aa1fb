"""Saying where a dimension's numbers came from, so that the user can check the inference."""

from collections.abc import Iterator

from perfx.readers.tabular.fields import Field


def readings(fields: list[Field]) -> Iterator[str]:
    """For each that was renamed, joined or converted. The main time comes first."""
    for made in sorted(fields, key=lambda made: made.name != "time"):
        if not made.measured and made.use != "parameter":
            continue
        headings = [member.heading for member in made.members]
        spelled = (member.unit or member.cells.unit for member in (made, *made.repeats))
        units = [unit for unit in dict.fromkeys(spelled) if unit]
        converted = made.cells.is_numeric and set(units) - {made.base_unit}
        if made.repeats:
            columns = f"{len(made.repeats) + 1} samples, {made.heading} to {made.repeats[-1].heading}"
        elif len(headings) > 1:
            columns = f"the summary {', '.join(headings)}"
        elif made.label or (converted and (made.name == "time" or not made.heading.endswith((")", "]")))):
            columns = made.heading
        else:
            continue
        yield f"{made.name} from {columns}" + f", in {' and '.join(units)}" * bool(units)

"""Saying where a dimension's numbers came from, so that the user can check the inference."""

from collections.abc import Iterator

from perfx.readers.tabular.fields import Field


def readings(fields: list[Field]) -> Iterator[str]:
    """Describe each dimension that was renamed, joined or converted. The main time comes first."""
    for field in sorted(fields, key=lambda field: field.name != "time"):
        if not field.measured and field.use != "parameter":
            continue
        headings = [member.heading for member in field.members]
        spelled = (member.unit or member.cells.unit for member in (field, *field.repeats))
        units = [unit for unit in dict.fromkeys(spelled) if unit]
        converted = field.cells.is_numeric and set(units) - {field.base_unit}
        if field.repeats:
            columns = f"{len(field.repeats) + 1} samples, {field.heading} to {field.repeats[-1].heading}"
        elif len(headings) > 1:
            columns = f"the summary {', '.join(headings)}"
        elif field.label or (converted and (field.name == "time" or not field.heading.endswith((")", "]")))):
            columns = field.heading
        else:
            continue
        reading = f"{field.name} from {columns}"
        yield f"{reading}, in {' and '.join(units)}" if units else reading

"""A table's column of commits, which gives its versions, and the columns that only describe those."""

from collections.abc import Collection

import msgspec

from perfx.core.columns import as_text
from perfx.core.dataset import Dataset
from perfx.core.vocabulary import words
from perfx.readers.tabular.design import group_sizes
from perfx.readers.tabular.fields import Field
from perfx.readers.tabular.notation import is_gap
from perfx.readers.values import timestamp
from perfx.readers.versions import is_hash, named_version, names_commits

_OF_COMMIT = frozenset({"commit", "git", "build", "ci"})
_SUBJECTS = frozenset({"subject", "message", "msg", "title", "summary"})
_DATES = frozenset({"date", "day"})
_OTHERS = frozenset({"author", "committer", "tag", "pr", "url", "number"})


def mark_commits(fields: list[Field], settled: Collection[Field]) -> None:
    """Give the role `version` to the column that is certainly commits, unless the user chose another.

    A column that describes the commit would make a new point of each, so it becomes a remark or the date.
    """
    version = next((field for field in fields if field.stated_role == "version"), None)
    if not version:
        found = [field for field in fields if field not in settled and _holds_commits(field)]
        if len(found) != 1:
            return
        version = found[0]
        version.use, version.stated_role = "parameter", "version"
    for field in fields:
        if field in settled or field is version:
            continue
        about = set(words(field.name)) - _OF_COMMIT
        if about and about <= _DATES and _holds_dates(field):
            field.use = "ignore" if any(other.use == "started" for other in fields) else "started"
        elif words(field.name) == ("number",):
            continue  # A bare `number` is as likely to be a size.
        elif about and about <= _SUBJECTS | _OTHERS and _follows(field, version):
            field.use = "remark"


def with_subjects(dataset: Dataset, fields: list[Field]) -> Dataset:
    """The dataset with each commit's subject, if the table has a column of them."""
    version = next((field for field in fields if field.stated_role == "version"), None)
    subject = next((f for f in fields if f.use == "remark" and _SUBJECTS & set(words(f.name))), None)
    if not version or not subject:
        return dataset
    by_name = dict(zip(version.cells.texts().tolist(), subject.cells.texts().tolist(), strict=True))
    subjects = {
        named_version(str(name), may_be_commit=True).id: as_text(text).partition("\n")[0]
        for name, text in by_name.items()
    }
    versions = tuple(
        msgspec.structs.replace(v, commit=msgspec.structs.replace(v.commit, subject=subjects.get(v.id, "")))
        if v.commit
        else v
        for v in dataset.experiment.versions
    )
    return dataset.with_experiment(versions=versions)


def _texts(field: Field) -> list[str]:
    return [as_text(text) for text in field.cells.texts().levels if not is_gap(text)]


def _holds_commits(field: Field) -> bool:
    """Its name must say so, and all values be hashes. Digits alone could be bytes of committed memory."""
    abbreviated = words(field.name) == ("sha",)
    if not names_commits(field.name) and not abbreviated:
        return False
    texts = _texts(field)
    if abbreviated and any(len(text) > 12 for text in texts):
        return False  # A whole one may be the checksum of an output.
    unmistakable = words(field.name) != ("commit",) and "commit" in field.name.lower()
    return bool(texts) and all(map(is_hash, texts)) and (unmistakable or not all(map(str.isdigit, texts)))


def _holds_dates(field: Field) -> bool:
    return not field.cells.is_numeric and all(timestamp(text) is not None for text in _texts(field))


def _follows(field: Field, version: Field) -> bool:
    """Whether the column has one value for each version."""
    rows = len(field.cells.text)
    return len(group_sizes([version, field], rows)) == len(group_sizes([version], rows))

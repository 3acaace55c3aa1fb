"""The types of a bundle file. The JSON Schema in docs/ is generated from them."""

from typing import Annotated, Generic, Literal, TypeAlias, TypeVar

import msgspec
from msgspec import Meta, Struct

from perfx.core.columns import Value
from perfx.core.experiment import Experiment
from perfx.core.recipe import PackedRecipe, Recipe
from perfx.core.records import Details, Environment, Status, Summary
from perfx.core.uid import UID_PATTERN
from perfx.core.version import Inputs, Moment

_T = TypeVar("_T")

_Natural: TypeAlias = Annotated[int, Meta(ge=0, lt=2**31)]
# The reader checks all ids at once, which is many times faster than a pattern for each.
_Id: TypeAlias = Annotated[
    str, Meta(min_length=16, max_length=16, extra_json_schema={"pattern": f"^{UID_PATTERN}$"})
]


class Codes(Struct, Generic[_T], forbid_unknown_fields=True):
    """A column whose entry i is `levels[codes[i]]`."""

    levels: list[_T]
    codes: list[_Natural]


class Runs(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Each column has an entry per run. The last four are left out where no run has a value."""

    uid: list[_Id]
    id: list[_Id]
    status: Codes[Status]
    started: list[Moment | None]
    environment: Codes[Environment]
    details: Codes[Details]
    parameters: dict[str, Codes[Value]]
    counts: list[_Natural]
    summaries: dict[str, list[Summary]]
    version: Codes[str] | None = None
    fingerprint: Codes[_Id | None] | None = None
    excluded: list[bool] | None = None
    disturbed: list[bool] | None = None


class Samples(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """The samples of all runs, end to end: `counts[i]` of them belong to run i."""

    status: Codes[Status]
    round: list[_Natural]
    metrics: dict[str, list[float | None]]
    execution: list[_Natural] | None = None


class ListedFile(Struct, omit_defaults=True, forbid_unknown_fields=True):
    digest: str
    executable: bool = False


class ListedRecipe(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A recipe, and its files by relative path."""

    recipe: Recipe
    files: dict[str, ListedFile] = {}


class Bundle(Struct, forbid_unknown_fields=True, kw_only=True):
    """A perfx experiment with its runs, samples, versions, recipes and files."""

    format: Literal["perfx-bundle"]
    version: Literal[2]
    experiment: Experiment
    recipe: str | None = None
    recipes: dict[str, ListedRecipe] = {}
    inputs: dict[str, Inputs] = {}
    runs: Runs
    samples: Samples
    files: dict[str, bytes] = {}


class Bundle1(Struct, forbid_unknown_fields=True, kw_only=True):
    """Format version 1, which had one recipe and no versions."""

    format: Literal["perfx-bundle"]
    version: Literal[1]
    experiment: Experiment
    recipe: PackedRecipe | None = None
    runs: Runs
    samples: Samples


def json_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Bundle)}
    return msgspec.json.format(msgspec.json.encode(schema), indent=2).decode()


if __name__ == "__main__":
    print(json_schema())

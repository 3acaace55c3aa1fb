"""Recipes: how to build, run and check a point."""

import os
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from perfx.core.columns import as_text
from perfx.core.credential_use import CredentialUse, filled_content, hidden_fields
from perfx.core.credentials import Credentials, is_credential, mark
from perfx.core.dimension import Direction
from perfx.core.suite import Suite
from perfx.core.template import names_used

Level: TypeAlias = bool | int | float | str
Seconds: TypeAlias = Annotated[float, Meta(gt=0, le=1e9)]

STEPS = ("build", "train", "setup", "prepare", "run", "check", "conclude", "cleanup")
"""In the order in which they first run."""


class Metric(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A number read from the program's output."""

    pattern: str = ""
    """A regular expression whose first group is the number. The last match counts."""
    json: str = ""
    """Or else keys and positions, joined by dots, into the JSON that the program prints."""
    unit: str = ""
    better: Direction | None = None
    counter: bool = False
    """Whether it counts events, so that a model takes it as an input."""


class Results(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How to read the output of a command that runs many benchmarks. The fields are an import's options."""

    format: str = "auto"
    pattern: str = ""
    time: str = ""
    units: dict[str, str] = {}
    better: dict[str, Direction] = {}
    roles: dict[str, Literal["parameter", "workload", "metric", "counter", "ignore"]] = {}

    @property
    def driven_format(self) -> str:
        """The format as which to drive the harness. A command that a pattern reads runs as it is given."""
        return "" if self.pattern else self.format


class Calibration(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A loop count that is raised until one execution lasts long enough. Times are then per loop."""

    name: str = "loops"
    seconds: Seconds = 0.1


class Slurm(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a point asks of Slurm. Any text may use parameters."""

    account: str = ""
    partition: str = ""
    time: int | str = ""
    nodes: int | str = ""
    tasks: int | str = ""
    tasks_per_node: int | str = ""
    cpus_per_task: int | str = ""
    exclusive: bool | str = True
    options: tuple[str, ...] = ()


class Layout(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How files from a repository are laid out for a build. perfx fills it in when it reads them."""

    subfolder: str = ""
    """Where among the files the commands run."""
    links: dict[str, str] = {}
    """The target of each symbolic link."""
    untracked: tuple[str, ...] = ()
    """These files get an old date, so that a build remakes any that is left over from another build."""

    def __post_init__(self) -> None:
        for path in self.links:
            check_path(path)
        if self.subfolder:
            check_path(self.subfolder)


_NO_LAYOUT = Layout()
"""Encoding omits a default only if it is this very object, and digests are taken of the encoding."""


class Recipe(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    """docs/recipes.md describes every field."""

    name: str
    run: str
    description: str = ""
    stand_in: bool = False
    files: tuple[str, ...] = ()
    repository: bool = False
    layout: Layout = _NO_LAYOUT
    directory: str = ""
    build: str = ""
    build_on: Literal["host", "local"] = "host"
    binary: str = ""
    objects: tuple[str, ...] = ()
    train: str = ""
    setup: str = ""
    prepare: str = ""
    check: str = ""
    conclude: str = ""
    cleanup: str = ""
    input: str = ""
    output: str = ""
    expect: str = ""
    results: str | Results = ""
    shell: bool | str | None = None
    ignore_failure: bool = False
    interleave: bool | None = None
    env: dict[str, Level] = {}
    cpus: int | str = ""
    timeout: Seconds | None = None
    runs: Annotated[int, Meta(ge=1)] | None = None
    warmup: Annotated[int, Meta(ge=0)] = 0
    calibrate: Calibration | None = None
    counters: tuple[str, ...] = ()
    gpu: bool = False
    constraints: tuple[str, ...] = ()
    workloads: tuple[str, ...] | None = None
    parameters: dict[str, list[Level]] = {}
    settings: dict[str, Level] = {}
    metrics: dict[str, Metric] = {}
    slurm: Slurm = Slurm()
    suite: Suite | None = None

    def __post_init__(self) -> None:
        for path in (*self.files, *self.objects):
            check_path(path)
        if self.binary:
            check_path(self.binary)

    @property
    def essence(self) -> "Recipe":
        """All that decides what a point measures, but not which points there are, or how often."""
        layout = replace(self.layout, untracked=())
        return replace(
            self,
            name="",
            description="",
            files=(),
            layout=_NO_LAYOUT if layout == _NO_LAYOUT else layout,
            parameters={},
            constraints=(),
            workloads=None,
            timeout=None,
            runs=None,
            warmup=0,
            interleave=None,
            stand_in=False,
            suite=None,
            slurm=replace(self.slurm, account="", time=""),
        )

    @property
    def named_values(self) -> list[tuple[str, str]]:
        """Its variables and settings, any of which may be a credential."""
        return [(name, as_text(value)) for name, value in [*self.env.items(), *self.settings.items()]]

    def without(self, credentials: Credentials) -> "Recipe":
        """The recipe with a mark in the place of each of these credentials, and of its own."""

        def hidden(name: str, value: Level) -> Level:
            text = as_text(value)
            is_template = any(used.isidentifier() for used in names_used(text))
            if is_credential(name, text) and not is_template:
                return mark(name)
            return credentials.hide(value) if isinstance(value, str) else value

        texts = ("description", "input", "output", "expect", "constraints", "parameters", "slurm", "suite")
        return replace(
            hidden_fields(self, credentials, *STEPS, *texts),
            env={name: hidden(name, value) for name, value in self.env.items()},
            settings={name: hidden(name, value) for name, value in self.settings.items()},
        )

    @property
    def harness(self) -> Results:
        """Its `results`, in full. They mean something only if it has any."""
        return Results(self.results) if isinstance(self.results, str) else self.results

    @property
    def times_processes(self) -> bool:
        """Whether its `time` is that of a whole execution, and not one that the program gives."""
        return not (self.results or self.calibrate or "time" in self.metrics)

    @property
    def is_bench(self) -> bool:
        """Whether it stands for commands that were timed with no recipe."""
        return self.run == "{!command}"


class File(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, dict=True):
    content: bytes
    executable: bool = False

    @cached_property
    def digest(self) -> str:
        return sha256(self.content).hexdigest()

    @cached_property
    def filled(self) -> "File":
        """The file as a host gets it: with the environment's value for each credential's mark."""
        return File(filled_content(self.content), self.executable) if b"%secret:" in self.content else self


class PackedRecipe(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, dict=True):
    """A recipe with its files, as it travels to stores, bundles and hosts."""

    recipe: Recipe
    files: dict[str, File] = {}
    """By relative path."""

    def __post_init__(self) -> None:
        for path in self.files:
            check_path(path)

    @cached_property
    def digest(self) -> str:
        """A digest of the recipe's essence and its files, but not of its credentials' values."""
        credentials = Credentials(self.recipe.named_values)
        return (self.without(credentials) if credentials else self).exact_digest

    @cached_property
    def exact_digest(self) -> str:
        """A digest of the recipe's essence and its files, with its credentials."""
        return sha256(msgspec.json.encode([self.recipe.essence, self.listing], order="sorted")).hexdigest()

    @cached_property
    def key(self) -> str:
        """A digest of all of it, under which stores and bundles keep it."""
        return sha256(msgspec.json.encode([self.recipe, sorted(self.listing.items())])).hexdigest()

    @cached_property
    def listing(self) -> dict[str, tuple[str, bool]]:
        """For each path, its content's digest and whether it is executable."""
        return {path: (file.digest, file.executable) for path, file in self.files.items()}

    @cached_property
    def credential_use(self) -> CredentialUse:
        return CredentialUse(msgspec.json.encode(self.recipe), [file.content for file in self.files.values()])

    def without(self, credentials: Credentials) -> "PackedRecipe":
        """The recipe and its files with a mark in the place of each of these credentials."""
        files = {
            path: File(credentials.hide_in_file(file.content), file.executable)
            for path, file in self.files.items()
        }
        return PackedRecipe(self.recipe.without(credentials), files)


class Origin(Struct, frozen=True, omit_defaults=True):
    """Where on this machine a packed recipe was read from, so that it can be read again after an edit."""

    recipe: str = ""
    """The absolute path of its TOML file."""
    files: dict[str, str] = {}
    """For a recipe that perfx wrote itself: the absolute path of each of its files."""
    folder: str = ""
    """For such a recipe that takes a whole repository: the folder there in which it runs."""

    @property
    def home(self) -> Path | None:
        """The folder that the recipe or its files were read from."""
        if self.folder:
            return Path(self.folder)
        path = self.recipe or next(iter(self.files.values()), "")
        return Path(path).parent if path else None


def program_folder(recipe: Recipe, origin: Origin | None) -> Path | None:
    """The folder on this machine whose repository holds the recipe's program."""
    if recipe.directory:
        return Path(os.path.expanduser(recipe.directory))
    return origin.home if origin else None


def check_path(path: str) -> None:
    """Raises ValueError, which a decoder reports with its place."""
    if not path or path[0] == "/" or path[1:2] == ":" or ".." in path.split("/") or {"\\", "\0"} & set(path):
        raise ValueError(f"{path!r} is not a path inside the recipe's folder")

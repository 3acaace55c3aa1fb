"""A recipe as it is about to be measured, with where it came from."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Self

import msgspec

from perfx.core.columns import Value, as_text, canonical
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.git import GitError, head_commit, top_folder
from perfx.core.input_files import open_input
from perfx.core.recipe import File, Level, Origin, PackedRecipe, program_folder
from perfx.core.recipe_check import check_recipe
from perfx.core.recipe_file import load_recipe
from perfx.core.space import all_points
from perfx.core.text import split_values
from perfx.core.version import Commit, Version
from perfx.measuring.git_files import tracked_digest
from perfx.measuring.working_tree import Named, packed_working_tree

PROGRAM_DIGITS = 16
"""A version's `program` starts with this many digits of its recipe's digest."""
_MOST_TYPED_CHARACTERS = 40


@dataclass(frozen=True)
class Source:
    packed: PackedRecipe
    origin: Origin | None = None
    """Where the user gave it from. None if it came from the store, and so perhaps from an import."""
    before_set: PackedRecipe | None = None
    """Where `--set` has changed `packed` for one job: the recipe as it was given."""
    revision: Commit | None = None
    """The commit whose files `packed` holds, where they are not the working tree's."""
    precedes: str = ""
    """With `revision`: a commit before whose versions this one stands, even if it is not its ancestor."""
    incidental: frozenset[str] = frozenset()
    """With `revision`: the untracked files that it is given, but that no command names. They do not count
    towards its version, or any stray file would make a stored history look unmeasured."""
    home: Path | None = None
    """For a recipe that takes a whole repository: the folder there in which it runs."""
    benchmark: str = ""
    """For a recipe that runs a harness: the one benchmark that its points are of, if they are not of all."""

    @classmethod
    def load(cls, path: Path, known: Mapping[str, Value] | None = None) -> Self:
        """From a TOML file, or a folder with recipe.toml. `known` is as for `check_recipe`."""
        file = path / "recipe.toml" if path.is_dir() else path
        source = cls(load_recipe(file, known), Origin(str(file.absolute())))
        recipe = source.packed.recipe
        if not recipe.repository:
            return source
        borrowed = {name: value for name, value in (known or {}).items() if value is not None}
        return source.with_repository(file.parent, (borrowed | point for point in all_points(recipe)))

    @classmethod
    def reload(cls, origin: Origin, stored: PackedRecipe, known: Mapping[str, Value]) -> Self:
        """A stored recipe as it now is on disk."""
        if origin.recipe:
            return cls.load(Path(origin.recipe), known)
        if origin.folder:
            return cls(stored, origin).with_repository(Path(origin.folder), [known])
        try:
            files = {}
            for name, path in origin.files.items():
                with open_input(Path(path)) as file:
                    files[name] = File(file.read(), name in stored.files and stored.files[name].executable)
        except OSError as error:
            raise PerfxError(f"Cannot read {error.filename}: {error.strerror}.") from error
        return cls(PackedRecipe(stored.recipe, stored.files | files), origin)

    @cached_property
    def folder(self) -> Path | None:
        """The folder on this machine whose repository holds the program."""
        return self.home or program_folder(self.packed.recipe, self.origin)

    @cached_property
    def version(self) -> Version:
        """Its version as far as this machine can tell. It gets an id once the hosts have been asked too."""
        commit = self.revision or (head_commit(self.folder) if self.folder else None)
        packed = self.packed
        if self.incidental:
            packed = PackedRecipe(
                packed.recipe, {p: f for p, f in packed.files.items() if p not in self.incidental}
            )
        parts = [packed.digest]
        if packed.recipe.directory == ".":  # Started in another folder, it is another program.
            parts.append(str(Path.cwd()))
        if packed.recipe.directory and self.folder and commit:
            parts.append(self._tracked_digest(self.folder))
        digest = sha256(os.fsencode(" ".join(parts))).hexdigest() if len(parts) > 1 else packed.digest
        return Version(id="", program=digest[:PROGRAM_DIGITS], recipe=self.packed.key, commit=commit)

    def _tracked_digest(self, folder: Path) -> str:
        """A program that runs in a repository may read any of its files. The recipe is known already."""
        try:
            top, own = top_folder(folder), ""
            if self.origin and self.origin.recipe:
                own = os.path.relpath(os.path.realpath(self.origin.recipe), top)
            return tracked_digest(top, but=own)
        except GitError:
            return ""

    def with_repository(self, folder: Path, points: Iterable[Mapping[str, Value]]) -> Self:
        """With the files of the working tree that holds the folder, and the inputs that these points name."""
        recipe = self.packed.recipe
        packed = packed_working_tree(recipe, folder, Named.of(recipe, points))
        return replace(self, packed=packed, home=folder.resolve())

    def with_fields(self, **fields: object) -> Self:
        """With some of the recipe's fields replaced for good."""
        recipe = msgspec.structs.replace(self.packed.recipe, **fields)
        return replace(self, packed=PackedRecipe(recipe, self.packed.files))

    def with_values(self, values: Mapping[str, str]) -> Self:
        """For one job, with a setting, or a parameter's list with commas between its values, replaced."""
        if not values:
            return self
        parameters, settings = dict(self.packed.recipe.parameters), dict(self.packed.recipe.settings)
        for name, text in values.items():
            if name in settings:
                settings[name] = typed(text)
            elif name in parameters:
                listed = {as_text(level): level for level in parameters[name]}
                parts = [text] if text in listed else split_values(text)
                parameters[name] = [listed.get(part, typed(part)) for part in parts]
            else:
                hint = did_you_mean(name, parameters | settings)
                raise PerfxError(f"The recipe has no parameter or setting {name}. {hint}")
        changed = self.with_fields(parameters=parameters, settings=settings)
        check_recipe(changed.packed.recipe, {})
        if self.home:  # The new values may name other inputs.
            changed = changed.with_repository(self.home, all_points(changed.packed.recipe))
        return replace(changed, before_set=self.before_set or self.packed)


def is_on_disk(origin: Origin) -> bool:
    paths = [path for path in (origin.recipe or origin.folder, *origin.files.values()) if path]
    return bool(paths) and all(map(os.path.exists, paths))


def typed(text: str) -> Level:
    """A number or truth value only if it reads back the same, so that 007 and 1.10 stay as typed."""
    if len(text) >= _MOST_TYPED_CHARACTERS:
        return text
    try:
        value: Level = msgspec.json.decode(text, type=bool | int | float)
    except msgspec.DecodeError:
        return text
    return value if as_text(canonical(value)) == text else text

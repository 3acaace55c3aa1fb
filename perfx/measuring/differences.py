"""What differs between two versions of an experiment."""

from collections.abc import Mapping

from perfx.core.columns import as_text
from perfx.core.recipe import Recipe
from perfx.core.version import WRITTEN
from perfx.measuring.source import PROGRAM_DIGITS
from perfx.storage.store import Store


def version_differences(store: Store, experiment: str, old_id: str, new_id: str) -> list[str]:
    """The files that differ, then those outside the recipe's `files`, then the recipe's settings and keys."""
    versions = {version.id: version for version in store.experiment(experiment).versions}
    recipes = {key: version.recipe for key, version in versions.items()}
    if not (recipes[old_id] and recipes[new_id]):
        return ["unknown, since the store lacks one version's files"]
    old, old_files = store.contents.listed_recipe(recipes[old_id])
    new, new_files = store.contents.listed_recipe(recipes[new_id])
    differences = _differing(old_files, new_files)
    differences += [f"{path} (new)" for path in sorted(new_files.keys() - old_files.keys())]
    differences += [f"{path} (removed)" for path in sorted(old_files.keys() - new_files.keys())]
    old_inputs, new_inputs = store.inputs(experiment, old_id), store.inputs(experiment, new_id)
    for machine in old_inputs.keys() & new_inputs.keys():
        before, after = old_inputs[machine], new_inputs[machine]
        differences += [
            path for path in _differing(before, after) if WRITTEN not in (before[path], after[path])
        ]
    differences += _recipe_differences(old.essence, new.essence)
    programs = {versions[key].program[:PROGRAM_DIGITS] for key in (old_id, new_id)}
    if not differences and new.directory and versions[new_id].commit and len(programs) > 1:
        return ["files that git tracks"]
    return list(dict.fromkeys(differences))


def _differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return sorted(name for name in old.keys() & new.keys() if old[name] != new[name])


def _recipe_differences(old: Recipe, new: Recipe) -> list[str]:
    settings = []
    for name in old.settings | new.settings:
        before, after = (as_text(recipe.settings.get(name, "unset")) for recipe in (old, new))
        if before != after:
            settings.append(f"{name} ({before} → {after})")
    keys = [key for key in Recipe.__struct_fields__ if key != "settings"]
    return settings + [f"the recipe's `{key}`" for key in keys if getattr(old, key) != getattr(new, key)]

"""An older version is measured with today's credentials, since its own may have expired."""

from dataclasses import replace

import msgspec

from perfx.core.credentials import is_credential
from perfx.core.recipe import PackedRecipe
from perfx.runners.point import Point


def with_credentials_of(old: Point, new: Point) -> Point:
    """The old point with the new one's value for each variable or setting that is a credential in both."""
    recipe = old.packed.recipe
    before = dict(recipe.named_values)
    rotated = {
        name: value
        for name, value in new.packed.recipe.named_values
        if is_credential(name, value) and is_credential(name, before.get(name, "")) and value != before[name]
    }
    if not rotated:
        return old
    renewed = msgspec.structs.replace(
        recipe,
        env={name: rotated.get(name, value) for name, value in recipe.env.items()},
        settings={name: rotated.get(name, value) for name, value in recipe.settings.items()},
    )
    return replace(old, packed=PackedRecipe(renewed, old.packed.files))

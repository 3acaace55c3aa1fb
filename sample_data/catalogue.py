"""Which samples ship with perfx, and which recipe runs each."""

from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).parent
_FIRST = ("7z-flags", "ftla-mira", "spec-k20m", "compress", "sgemm-opencl", "wordcount")
_STAND_INS = {"7z-flags": "compress"}  # The 7z sources and the Raspberry Pi do not ship.


class Shipped(NamedTuple):
    name: str
    bundle: Path
    recipe: Path | None
    stand_in: bool


def shipped_samples() -> list[Shipped]:
    """In the order in which a new user should meet them."""
    bundles = {path.name.removesuffix(".json.gz"): path for path in _FOLDER.glob("bundles/*.json.gz")}
    samples = []
    for name in [*(name for name in _FIRST if name in bundles), *sorted(bundles.keys() - _FIRST)]:
        recipe = _FOLDER / "recipes" / _STAND_INS.get(name, name) / "recipe.toml"
        samples.append(Shipped(name, bundles[name], recipe if recipe.exists() else None, name in _STAND_INS))
    return samples

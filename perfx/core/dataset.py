"""An experiment with everything that it holds, outside any store."""

from dataclasses import dataclass, field

from perfx.core.experiment import Experiment
from perfx.core.recipe import PackedRecipe
from perfx.core.run_table import RunTable
from perfx.core.version import Inputs


@dataclass(frozen=True)
class Dataset:
    experiment: Experiment
    runs: RunTable
    recipe: PackedRecipe | None = None
    """The experiment's own, for the points whose version has none."""
    recipes: dict[str, PackedRecipe] = field(default_factory=dict)
    """Those of the experiment's versions, by key."""
    inputs: dict[str, Inputs] = field(default_factory=dict)
    """What each version reads outside its files, by the version's id."""
    attachments: dict[str, bytes] = field(default_factory=dict)
    """What the runs' details refer to, by digest."""

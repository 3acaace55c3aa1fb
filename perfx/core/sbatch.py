"""What a point asks of Slurm, as sbatch's options."""

from collections.abc import Mapping

from perfx.core.columns import Value, as_text
from perfx.core.commands import values_for
from perfx.core.recipe import Recipe
from perfx.core.template import fill_text


def sbatch_options(recipe: Recipe, parameters: Mapping[str, Value]) -> list[str]:
    slurm, values = recipe.slurm, values_for(recipe, parameters)
    asked = {
        "account": slurm.account,
        "partition": slurm.partition,
        "time": slurm.time,
        "nodes": slurm.nodes,
        "ntasks": slurm.tasks,
        "ntasks-per-node": slurm.tasks_per_node,
        "cpus-per-task": slurm.cpus_per_task,
    }
    texts = {name: fill_text(as_text(wish), values) for name, wish in asked.items()}
    options = [f"--{name}={text}" for name, text in texts.items() if text]
    if fill_text(as_text(slurm.exclusive), values).lower() not in ("false", "0", "no", ""):
        options.append("--exclusive")
    return [*options, *(fill_text(option, values) for option in slurm.options)]

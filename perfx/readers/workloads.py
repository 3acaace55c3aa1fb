"""Which of a source's parameters are workloads, unless the user says otherwise."""

import re
from collections.abc import Collection

import msgspec

from perfx.core.columns import Coded
from perfx.core.dataset import Dataset
from perfx.core.dimension import Dimension

_CHOICE = re.compile(
    "n?threads?|n?procs|processes|gomaxprocs|goroutines|workers|cores|cpus|ranks|jobs|parallelism|concurrency"
    "|impl(ementation)?|algo(rithm)?|method|backend|variant|strategy|tile|unroll|config(uration)?|output"
)
"""A parameter with one of these words in its name is a way of doing the job, and not the job."""
_INPUT_FILE = re.compile(
    r"(?!-)[^\s=]+\.(txt|[ct]sv|jsonl?|xml|html|pdf|log|dat|data|in|raw|npy|h5|parquet|gz|xz|bz2|zst|zip|tar"
    r"|png|jpe?g|bmp|p[gp]m|tiff?|wav|mp[34]|y4m|yuv|mtx|graph|fa|fast[aq]|cnf|mps)",
    re.IGNORECASE,
)


def with_default_workloads(dataset: Dataset, arguments: Collection[str] = ()) -> Dataset:
    """Mark as workloads a harness's arguments, and the parameters whose values name input files."""

    def marked(dimension: Dimension) -> Dimension:
        values = dataset.runs.parameters.get(dimension.name)
        if values is None or dimension.is_workload or _is_choice(dimension.name):
            return dimension
        if dimension.name in arguments or _names_input_files(values):
            return msgspec.structs.replace(dimension, workload=True)
        return dimension

    dimensions = tuple(map(marked, dataset.experiment.dimensions))
    return dataset.with_experiment(dimensions=dimensions)


def _is_choice(name: str) -> bool:
    return any(_CHOICE.fullmatch(word.lower()) for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name))


def _names_input_files(values: Coded) -> bool:
    known = [value for value in values.levels if value is not None]
    return bool(known) and all(isinstance(value, str) and _INPUT_FILE.fullmatch(value) for value in known)

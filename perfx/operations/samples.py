"""Putting the shipped samples into a store."""

import gzip
from dataclasses import replace

import msgspec

from perfx.core.dataset import Dataset
from perfx.core.recipe_file import load_recipe
from perfx.measuring.rerun import trust_experiment
from perfx.readers import bundle
from perfx.readers.source import Options, Source
from perfx.sample_data.catalogue import Shipped, shipped_samples
from perfx.storage.adding import add_dataset
from perfx.storage.store import Store


def add_samples(store: Store) -> list[str]:
    """Add those whose names the store lacks, and return their names. They ship with perfx, so are trusted."""
    with store.transaction():
        missing = [sample for sample in shipped_samples() if sample.name not in store]
        for sample in missing:
            add_dataset(store, _dataset(sample))
            if sample.recipe:
                trust_experiment(store, sample.name)
    return [sample.name for sample in missing]


def _dataset(sample: Shipped) -> Dataset:
    source = Source(sample.bundle.name, gzip.decompress(sample.bundle.read_bytes()))
    dataset = bundle.read(source, Options()).dataset
    experiment = msgspec.structs.replace(dataset.experiment, name=sample.name, stand_in=sample.stand_in)
    return replace(
        dataset, experiment=experiment, recipe=load_recipe(sample.recipe) if sample.recipe else None
    )

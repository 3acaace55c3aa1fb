"""Saving views."""

from msgspec.structs import replace

from perfx.core.experiment import View
from perfx.storage.store import Store


def save_view(store: Store, name: str, title: str, view: View) -> None:
    with store.transaction():
        experiment = store.experiment(name)
        store.put_experiment(replace(experiment, views=experiment.views | {title: view}))


def delete_view(store: Store, name: str, title: str) -> None:
    with store.transaction():
        experiment = store.experiment(name)
        views = {other: view for other, view in experiment.views.items() if other != title}
        store.put_experiment(replace(experiment, views=views))

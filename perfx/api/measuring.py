"""Measuring from Python: recipes, commands and reruns."""

from perfx.storage.store import Store


class Measuring:
    _store: Store

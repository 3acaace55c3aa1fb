"""Comparing points and experiments from Python."""

from perfx.storage.store import Store


class Comparing:
    _store: Store

"""Searching for the best parameters or flags from Python."""

from perfx.storage.store import Store


class Tuning:
    _store: Store

"""A terminal lab for performance experiments. docs/python.md describes this package's interface."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from perfx.api import Experiment, PerfxError, Plot, Store, open_store

__all__ = ["Experiment", "PerfxError", "Plot", "Store", "open_store"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Every command imports this module, and none should pay for pandas."""
        if name not in __all__:
            raise AttributeError(f"module 'perfx' has no attribute {name!r}")
        return getattr(import_module("perfx.api"), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]

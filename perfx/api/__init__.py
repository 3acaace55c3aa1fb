"""The Python API, which `import perfx` offers."""

from perfx.api.experiment import Experiment
from perfx.api.store import Store, open_store
from perfx.core.errors import PerfxError
from perfx.operations.plot import Plot

__all__ = ["Experiment", "PerfxError", "Plot", "Store", "open_store"]

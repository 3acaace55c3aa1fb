"""The columns of CK's basic view of an autotuning experiment, under perfx's names."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from perfx.core.dimension import STANDARD_METRICS, Dimension
from perfx.core.experiment import View


class Column(NamedTuple):
    dimension: Dimension
    """Its label is the page's heading."""
    path: str
    """The path to its value in a sub-point or, if it is measured, in each of the sub-point's repetitions."""
    times: float = 1


def _standard(name: str, label: str, note: str = "") -> Dimension:
    return replace(STANDARD_METRICS[name], label=label, note=note)


COLUMNS = (
    Column(Dimension("flags", "parameter", label="Compiler flags"), ""),
    Column(Dimension("compiler_vars", "parameter", label="Compiler vars"), ""),
    Column(Dimension("program", "parameter", label="Program UOA"), "choices.data_uoa"),
    Column(Dimension("cmd_key", "parameter", label="CMD key"), "choices.cmd_key"),
    Column(Dimension("dataset", "parameter", label="Dataset UOA"), "choices.dataset_uoa"),
    Column(Dimension("dataset_file", "parameter", label="Dataset file"), "choices.dataset_file"),
    Column(_standard("time", "Execution time (sec.)", "Of one calibration loop."), "run.execution_time"),
    Column(_standard("binary_size", "Binary size (bytes)"), "compile.binary_size"),
    Column(_standard("cpu_freq", "CPU freq (MHz)"), "current_freq.0", 1e6),
    Column(_standard("object_size", "Object size (bytes)"), "compile.obj_size"),
    Column(_standard("gpu_freq", "GPU freq (MHz)"), "gpu_freq", 1e6),
    Column(
        Dimension("energy_a15", "metric", "J", "lower", "Energy total (A15, joules)"),
        "run.run_time_state.energy_a15_mem_gpu",
    ),
    Column(
        Dimension("energy_a7", "metric", "J", "lower", "Energy total (A7, joules)"),
        "run.run_time_state.energy_a7_mem_gpu",
    ),
    Column(Dimension("accuracy", "metric", better="higher", label="Algorithm accuracy"), "run.accuracy"),
    Column(Dimension("faults", "counter", label="Faults"), "run.faults"),
    Column(Dimension("calibration", "counter", label="Calibration", note="Loops per sample."), "run.repeat"),
    Column(Dimension("cpu", "environment", label="CPU name"), "features.platform.cpu.name"),
    Column(Dimension("cpu_sub_name", "environment", label="CPU sub-name"), "features.platform.cpu.sub_name"),
    Column(
        Dimension("cores", "environment", label="Number of logical cores"), "features.platform.cpu.num_proc"
    ),
    Column(
        Dimension("compiler", "environment", label="Raw compiler name"), "features.compiler_version.raw.0"
    ),
    Column(Dimension("host_os", "environment", label="Host OS"), "choices.host_os"),
    Column(Dimension("target_os", "environment", label="Target OS"), "choices.target_os"),
)


def basic_view(varying: Iterable[str], measured: Iterable[str]) -> dict[str, View]:
    """Show the parameters that vary, then those of time, size and frequency that were measured."""
    known = set(measured)
    columns = (*varying, *(name for name in ("time", "binary_size", "cpu_freq") if name in known))
    return {"basic": View(columns=columns)} if "time" in known else {}

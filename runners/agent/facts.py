"""What a host says of itself."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from functools import lru_cache

from .readings import read_text

_ARM = "0x41"
# Arm's part numbers, as util-linux lists them in lscpu-arm.c.
_ARM_CORES = {
    "0xd03": "Cortex-A53",
    "0xd05": "Cortex-A55",
    "0xd07": "Cortex-A57",
    "0xd08": "Cortex-A72",
    "0xd09": "Cortex-A73",
    "0xd0b": "Cortex-A76",
    "0xd0c": "Neoverse-N1",
    "0xd40": "Neoverse-V1",
    "0xd41": "Cortex-A78",
    "0xd49": "Neoverse-N2",
    "0xd4f": "Neoverse-V2",
    "0xd84": "Neoverse-V3",
    "0xd8e": "Neoverse-N3",
}


def machine() -> dict[str, str | int]:
    system = os.uname()
    return {
        "cpu": _processor() or system.machine,
        "cores": os.cpu_count() or 1,
        "os": f"{system.sysname} {system.release} {system.machine}",
    }


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@lru_cache(maxsize=None)
def version_of(compiler: str, path: str | None) -> str | None:
    """The first line of its `--version`, or None if it is not there."""
    program = shutil.which(compiler, path=path)
    if not program:
        return None
    lines = _output([program, "version" if os.path.basename(compiler) in ("go", "zig") else "--version"])
    # Some, such as nvcc, put a title first.
    return next((line.strip()[:200] for line in lines.splitlines() if re.search(r"\d\.\d", line)), "")


def _processor() -> str:
    described = read_text("/proc/cpuinfo")
    if not described:
        return _output(["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"], errors=False)

    def fields(key: str) -> list[str]:
        return [" ".join(text.split()) for text in re.findall(rf"^{key}\s*: (.+)", described, re.MULTILINE)]

    # On Arm, `model name` is only the architecture, and `Hardware` the same for all Raspberry Pis.
    models = [name for name in fields("model name") if not re.match(r"ARMv\d.* rev \d", name)]
    cores = dict.fromkeys(map(_arm_core, fields("CPU implementer"), fields("CPU part")))
    names = [
        *models,
        *fields("Model"),
        " + ".join(cores),
        *fields("Hardware"),
        *fields("cpu"),
        *fields("uarch"),
    ]
    return next(filter(None, names), "")


def _arm_core(implementer: str, part: str) -> str:
    if implementer == _ARM and part in _ARM_CORES:
        return f"Arm {_ARM_CORES[part]}"
    return f"Arm implementer {implementer} part {part}"


def _output(words: list[str], *, errors: bool = True) -> str:
    """What the program prints or, if that is nothing and `errors` is set, what it prints as errors."""
    try:
        answer = subprocess.run(words, capture_output=True, timeout=30, env={**os.environ, "LC_ALL": "C"})
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return (answer.stdout or (answer.stderr if errors else b"")).decode(errors="replace").strip()

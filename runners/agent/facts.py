"""What a host says of itself."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from functools import lru_cache

from .sensors import read_text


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
    return _first_line([program, "version" if os.path.basename(compiler) in ("go", "zig") else "--version"])


def _processor() -> str:
    described = read_text("/proc/cpuinfo")
    for key in ("model name", "Model", "Hardware", "cpu", "uarch"):
        if match := re.search(rf"^{key}\s*: (.+)", described, re.MULTILINE):
            return " ".join(match[1].split())
    return "" if described else _first_line(["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"])


def _first_line(words: list[str]) -> str:
    try:
        answer = subprocess.run(words, capture_output=True, timeout=30, env={**os.environ, "LC_ALL": "C"})
    except (OSError, subprocess.TimeoutExpired):
        return ""
    lines = (answer.stdout or answer.stderr).decode(errors="replace").strip().splitlines()
    # Some, such as nvcc, put a title first.
    return next((line.strip()[:200] for line in lines if re.search(r"\d\.\d", line)), "")

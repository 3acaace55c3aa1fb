"""pytest-benchmark. pytest's own `-k` and `--deselect` match parts of names, so a small plugin chooses."""

import json
from collections.abc import Sequence

from perfx.runners.agent.harness import SCRATCH
from perfx.runners.agent.messages import Call, Printed
from perfx.runners.harnesses.driver import Benchmark, Driver

_PLUGIN = """\
import json
import os

import pytest

HERE = os.path.dirname(__file__)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    with open(os.path.join(HERE, "chosen.json")) as file:
        chosen = set(json.load(file))
    items[:] = [item for item in items if "benchmark" in getattr(item, "fixturenames", ())]
    if chosen:
        items[:] = [item for item in items if item.nodeid in chosen]
    with open(os.path.join(HERE, "names.txt"), "w", encoding="utf-8") as file:
        file.writelines(item.nodeid + "\\n" for item in items)


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_benchmark_generate_machine_info():
    return {"node": ""}  # Describing the processor takes a second, and perfx has done that itself.
"""


class PytestBenchmark(Driver):
    format = "pytest-benchmark"

    def listing(self) -> Call:
        return _call(["--collect-only", "-q"], [])

    def listed(self, printed: Printed) -> list[str]:
        return printed["files"].get("names.txt", "").splitlines()

    def running(self, chosen: Sequence[Benchmark]) -> Call:
        arguments = self.unless_given(
            f"--benchmark-max-time={self.seconds * 2}", f"--benchmark-min-time={self.seconds / 5}"
        )
        return _call([*arguments, f"--benchmark-json={SCRATCH}/results.json"], chosen)


def _call(arguments: list[str], chosen: Sequence[Benchmark]) -> Call:
    return {
        "arguments": ["-p", "perfx_choose", "--benchmark-only", *arguments],
        "variables": {},
        "search_paths": ["PYTHONPATH"],
        "files": {"perfx_choose.py": _PLUGIN, "chosen.json": json.dumps([each.name for each in chosen])},
    }

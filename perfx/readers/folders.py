"""Which files of a folder or archive are together one result."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

CK_SUB_POINT = re.compile(r"ckp-([0-9a-f]{16})\.\d+\.json")
_ASV_RESULT = re.compile(r"[0-9a-f]{8}-.*\.json")
_CRITERION_FILES = ("benchmark.json", "sample.json", "estimates.json", "tukey.json", "raw.csv")
_HERE = PurePosixPath()


def result_folders(paths: Sequence[PurePosixPath]) -> dict[PurePosixPath, tuple[str, PurePosixPath]]:
    """For each file that is part of a larger result, return that result's format and folder."""
    known = set(paths)
    entries = {path.parent for path in paths if CK_SUB_POINT.fullmatch(path.name)}
    machines = {
        p.parent for p in paths if _ASV_RESULT.fullmatch(p.name) and p.with_name("machine.json") in known
    }
    asv_roots = {machine.parent for machine in machines}
    has_criterion = any(p.name == "sample.json" and p.with_name("benchmark.json") in known for p in paths)
    folders = {}
    for path in paths:
        if entry := next((parent for parent in path.parents if parent in entries), None):
            folders[path] = "ck", entry
        elif path.parent in machines and path.suffix == ".json":
            folders[path] = "asv", path.parent.parent
        elif path.name == "benchmarks.json" and path.parent in asv_roots:
            folders[path] = "asv", path.parent
        elif has_criterion and (path.name in _CRITERION_FILES or _is_report(path)):
            folders[path] = "criterion", next((p for p in path.parents if p.name == "criterion"), _HERE)
    return folders


def _is_report(path: PurePosixPath) -> bool:
    return "report" in path.parts and path.suffix in (".html", ".svg", ".json")

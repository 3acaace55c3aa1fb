"""Every command, API call and key of the explorer, on stores of five shapes.

    python -m benchmarks.everything CORPUS/sgemm/sgemm_product.csv.xz --keep FOLDER
    python -m benchmarks.everything CORPUS/sgemm/sgemm_product.csv.xz --only show --shapes small,ten

A command is timed as a whole process, and a call once `perfx` is imported. `growth` is how many times longer
a cell took than on the shape that it is held against, divided by how many times larger its job is. On a busy
machine, use `--cpu`.
"""

import argparse
import re
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.key_table import CASES
from benchmarks.keys import Timing, time_keys
from benchmarks.shapes import SHAPES, Shape, shape, shape_names
from benchmarks.uses import FAMILIES, Family, Job
from benchmarks.workbench import Cost, Failure, Workbench

_KINDS = ["commands", "calls", "keys"]
_TOO_MUCH_GROWTH = 1.5
_UNNOTICED_SECONDS = 0.1
"""For growth, a shorter cell counts as this long, so that noise in milliseconds is not taken for it."""
Timer = Callable[[str], Cost]


class Cell(NamedTuple):
    family: str
    job: Job
    row: str
    shape: Shape
    seconds: float
    megabytes: float


def job_size(job: Job, of: Shape) -> int:
    sizes = {"constant": 1, "runs": of.runs, "experiments": of.experiments, "store": of.store_bytes}
    return sizes[job]


def growth(cell: Cell, earlier: list[Cell]) -> float | None:
    """Hold the cell against its row on the largest other shape whose job is no larger, if there is one."""
    size = job_size(cell.job, cell.shape)
    candidates = [
        other
        for other in earlier
        if other.row == cell.row
        and other.shape.name in ("small", "sgemm")
        and job_size(cell.job, other.shape) <= size
    ]
    if not candidates:
        return None
    base = max(candidates, key=lambda other: job_size(cell.job, other.shape))
    slowdown = max(cell.seconds, _UNNOTICED_SECONDS) / max(base.seconds, _UNNOTICED_SECONDS)
    return slowdown / (size / job_size(cell.job, base.shape))


def rows_of(family: Family, bench: Workbench, kinds: list[str]) -> Iterator[tuple[str, str, Timer]]:
    """Give each row that applies to the bench's shape, the command that prepares it, and what times it."""
    for use in family.uses:
        if bench.shape.name in family.shapes and bench.shape.name in use.shapes:
            if use.command and "commands" in kinds:
                yield use.command, use.before, bench.command
            if use.call and "calls" in kinds:
                yield use.call, use.before, bench.call


def trial(bench: Workbench, row: str, before: str, timer: Timer) -> Cost:
    try:
        if before:
            bench.command(before)
        return timer(row)
    finally:
        bench.restore()


class Results:
    def __init__(self) -> None:
        self.cells: list[Cell] = []
        self.growths: dict[Cell, float] = {}
        self.failures: list[str] = []

    def add(self, cell: Cell) -> None:
        grew = growth(cell, self.cells)
        self.cells.append(cell)
        if grew is not None:
            self.growths[cell] = grew
        figures = (
            f"{shown(cell.seconds):>8} {cell.megabytes:6,.0f} MB {'' if grew is None else f'{grew:.2f}':>6}"
        )
        print(f"{cell.shape.name:8}{figures}  {cell.row}", flush=True)

    def fail(self, shape_name: str, row: str, failure: BaseException) -> None:
        self.failures.append(f"`{row}` on {shape_name}: {failure}")
        print(f"{shape_name:8}FAILED  {row}: {failure}", flush=True)

    def summary(self, shapes: list[str]) -> Iterator[str]:
        """Give a Markdown table with the slowest use of each family, and then a list of what missed."""
        yield f"| the slowest of | {' | '.join(shapes)} | most memory | most growth |"
        yield "|---" * (len(shapes) + 3) + "|"
        for family in dict.fromkeys(cell.family for cell in self.cells):
            cells = [cell for cell in self.cells if cell.family == family]
            times = [[cell.seconds for cell in cells if cell.shape.name == name] for name in shapes]
            slowest = " | ".join(shown(max(seconds)) if seconds else "" for seconds in times)
            growths = [self.growths[cell] for cell in cells if cell in self.growths]
            most = f"{max(growths):.1f}" if growths else ""
            yield f"| {family} | {slowest} | {max(cell.megabytes for cell in cells):,.0f} MB | {most} |"
        yield ""
        for cell, grew in sorted(self.growths.items(), key=lambda entry: -entry[1]):
            if grew > _TOO_MUCH_GROWTH:
                yield f"- `{cell.row}` on {cell.shape.name}: {shown(cell.seconds)}, a growth of {grew:.1f}"
        yield from (f"- {failure}" for failure in self.failures)


def shown(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def measure_uses(bench: Workbench, options: argparse.Namespace, results: Results) -> None:
    for family in FAMILIES:
        rows = [row for row in rows_of(family, bench, options.kinds) if re.search(options.only, row[0])]
        for row, before, timer in rows:
            try:
                costs = [trial(bench, row, before, timer) for _ in range(options.trials)]
            except Failure as failure:
                results.fail(bench.shape.name, row, failure)
                continue
            seconds = statistics.median(
                cost.processor_seconds if options.cpu else cost.seconds for cost in costs
            )
            megabytes = max(cost.megabytes for cost in costs)
            results.add(Cell(family.title, family.job, row, bench.shape, seconds, megabytes))


def measure_keys(bench: Workbench, options: argparse.Namespace, results: Results) -> None:
    if not any(re.search(options.only, name) for name in ("launch", *(case.name for case in CASES))):
        return
    keys: list[Timing] = []

    def seconds_of(key: Timing) -> float:
        return key.cpu if options.cpu else key.seconds

    def add(family: str, row: str, seconds: float, megabytes: float) -> None:
        results.add(Cell(family, "runs", row, bench.shape, seconds, megabytes))

    try:
        for key in time_keys(bench.pristine, "first", options.only):
            if key.name == "launch":
                add("Launching the explorer", key.name, key.seconds, key.megabytes)
            else:
                keys.append(key)
                add("A key, until its answer", f"key {key.name}", seconds_of(key), key.megabytes)
    except (SystemExit, TimeoutError) as error:
        results.fail(bench.shape.name, f"the key after {keys[-1].name if keys else 'launch'}", error)
    if keys:
        add(
            "The median key alone", "median key", statistics.median(map(seconds_of, keys)), keys[-1].megabytes
        )
        frozen = max(keys, key=lambda key: key.stall)
        add(
            "A key, while the screen stands still", f"frozen by {frozen.name}", frozen.stall, frozen.megabytes
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sgemm", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the stores for the next time")
    parser.add_argument("--shapes", type=shape_names, default=list(SHAPES), help=",".join(SHAPES))
    parser.add_argument("--only", default="", help="a regular expression that picks rows")
    parser.add_argument("--kinds", nargs="+", choices=_KINDS, default=_KINDS, help="of rows")
    parser.add_argument("--trials", type=int, default=1, help="a command or call gets the median of so many")
    parser.add_argument("--limit", type=float, default=40, help="the seconds after which a cell is given up")
    parser.add_argument("--cpu", action="store_true", help="take processor time instead of wall time")
    options = parser.parse_args()
    names, results = [name for name in SHAPES if name in options.shapes], Results()
    print(f"{'shape':8}{'time':>8} {'memory':>9} growth")
    for name in names:
        with TemporaryDirectory() as scratch:
            built = shape(name, options.sgemm, options.keep or Path(scratch))
            bench = Workbench(built, Path(scratch, "bench"), options.limit)
            measure_uses(bench, options, results)
            if "keys" in options.kinds:
                measure_keys(bench, options, results)
    print("", *results.summary(names), sep="\n")
    sys.exit(bool(results.failures))


if __name__ == "__main__":
    main()

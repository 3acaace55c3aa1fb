"""Key press to correct screen, on SGEMM and on ten times its rows, beside VisiData and dataframe-textual.

    python -m benchmarks.explorer CORPUS/sgemm/sgemm_product.csv.xz

The peers, `vd` and `dv`, are taken from PATH and open the CSV; perfx opens the stored experiment.
Each groups by SA, sorts by time descending, and keeps the rows with one value of SA.
On ten times the rows the peers are so slow that they take only the first round.
"""

import argparse
import shutil
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.exchange import write_inputs
from benchmarks.terminal import DOWN, ESCAPE, LEFT, PAGE_DOWN, PERFX, RIGHT, Terminal

_POINTS = 241_600
_PLOTS = {
    "order": "→ sample",
    "heat map": "each cell's",
    "point": "perfx rerun",
    "variance": "change against",
    "scaling": "speed-up",
    "scatter": "★ frontier",
    "effects": "solid: alone",
    "histogram": "the median of",
}
"""In the order in which `p` reaches them from the histogram, on which SGEMM opens."""


def moves(terminal: Terminal) -> dict[str, float]:
    """The last line to be drawn, under the table, names the cursor's point."""

    def timed(key: str) -> float:
        terminal.type()
        before = [line for line in terminal.text.split("\n") if "uid: " in line]
        return terminal.press(key).until(lambda text: "uid: " in text and before[0] not in text)

    return {
        name: statistics.median(timed(key) for _ in range(3))
        for name, key in (("cursor", DOWN), ("page", PAGE_DOWN))
    }


def perfx(store: Path, points: int) -> dict[str, float]:
    with Terminal([*PERFX, "explore", "sgemm", "--store", store]) as terminal:
        found = {"launch": terminal.until(rf"(?s){points:,} points.*13\.32 ms.*rerun")}
        found |= moves(terminal)
        terminal.type("$", LEFT)
        found["group"] = terminal.press("g").until(rf"(?s)2 groups.* {points // 2} .* {points // 2} ")
        terminal.type(ESCAPE, "0", RIGHT, "s", pause=0.4)
        found["sort"] = terminal.press("s").until(r"(?s)time ▼.*3\.3\d\d s")
        terminal.type("/", "SA == 1", pause=0.4)
        found["filter"] = terminal.press("\r").until(rf"(?s){points // 2:,} of {points:,}.*where SA == 1")
        found["memory"] = terminal.peak_megabytes
        terminal.type(ESCAPE, pause=0.8)
        terminal.type("4", pause=0.4)  # Hides the second plot, whose caption could pass for the first's.
        for name, sign in _PLOTS.items():
            found[f"plot {name}"] = terminal.press("p").until(sign)
        return found


def visidata(path: Path, points: int) -> dict[str, float]:
    with Terminal(["vd", "-N", "--motd-url=", "--disp-sidebar=", path]) as terminal:
        found = {"launch": terminal.until(rf" {points} rows")}
        terminal.type("l" * 12)
        found["group"] = terminal.press("F").until(rf"(?s){points // 2}.*{points // 2}")
        terminal.type("q", "ll", "%")
        found["sort"] = terminal.press("]").until(r"3339\.63")
        terminal.type("hh")
        selecting = terminal.press(",").until(rf"•{points // 2}|selected {points // 2}")
        found["filter"] = selecting + terminal.press('"').until(rf" {points // 2} rows +(\[|\n|$)")
        return found | {"memory": terminal.peak_megabytes}


def dataframe_textual(path: Path, points: int) -> dict[str, float]:
    with Terminal(["dv", path]) as terminal:
        # It stops after each million rows to ask whether to go on. The wait for the answer is not counted.
        loaded = rf"(?s)Continue loading|115\.26.*{points:,} rows"
        found = {"launch": terminal.until(loaded)}
        while "Continue loading" in terminal.text:
            terminal.press("\r").until(lambda text: "Continue loading" not in text)
            found["launch"] += terminal.until(loaded)
        terminal.type(*[RIGHT] * 12, pause=0.25)
        found["group"] = terminal.press("F").until(rf"(?s){points // 2}.*{points // 2}")
        terminal.type(ESCAPE, RIGHT, RIGHT, pause=0.6)
        found["sort"] = terminal.press("]").until(r"3339\.63")
        terminal.type(LEFT, LEFT, pause=0.6)
        found["filter"] = terminal.press("v").until(rf"{points // 2:,}\S* rows")
        return found | {"memory": terminal.peak_megabytes}


def shown(name: str, value: float) -> str:
    return f"{value:,.0f} MB" if name == "memory" else f"{value * 1000:,.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sgemm", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", default="vd,dv", help="the peers to run, or none")
    parser.add_argument("--size", choices=["1x", "10x"])
    arguments = parser.parse_args()
    known = {"vd": visidata, "dv": dataframe_textual}
    peers = [known[name] for name in known if name in arguments.peers.split(",") and shutil.which(name)]
    with TemporaryDirectory() as folder:
        for size, path in write_inputs(arguments.sgemm, Path(folder)).items():
            if arguments.size not in (None, size):
                continue
            store, points = path.with_suffix(".sqlite"), _POINTS * int(size[:-1])
            subprocess.run(
                [*PERFX, "import", path, "-e", "sgemm", "--store", store], check=True, capture_output=True
            )
            results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
            for number in range(arguments.rounds):
                for tool in (perfx,) if size == "10x" and number else (perfx, *peers):
                    for name, value in tool(store if tool is perfx else path, points).items():
                        results[name][tool.__name__].append(value)
            print(
                f"{size:16}{'perfx':>10}", *(f"{peer.__name__:>18}" for peer in peers), "  of the faster peer"
            )
            for name, by_tool in results.items():
                ours, *theirs = (statistics.median(values) for values in by_tool.values())
                ratio = f"{ours / min(theirs):8.2f}" if theirs else ""
                print(
                    f"{name:16}{shown(name, ours):>10}",
                    *(f"{shown(name, value):>18}" for value in theirs),
                    ratio,
                )


if __name__ == "__main__":
    main()

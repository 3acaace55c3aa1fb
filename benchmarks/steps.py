"""Step detection beside ruptures and asv: mistakes and time, on made-up, planted and real histories.

python -m benchmarks.steps CORPUS/more/histories
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.histories import KINDS, NEAR, Known, made_up, mistakes, planted, real
from perfx.core.columns import Floats
from perfx.stats.steps import find_steps
from perfx.stats.steps_noise import Series

Detector = Callable[[list[Floats]], list[list[int]]]
"""For each of some histories, the places of its steps."""
_DESIGNED_ON = 100
"""The planted file's first histories, like the made-up ones of seed 1, were used to design the method."""


def perfx(histories: list[Floats]) -> list[list[int]]:
    findings = find_steps([Series(np.log(values)) for values in histories])
    return [[step.place for step in found.steps] for found in findings]


def peers() -> dict[str, Detector]:
    import ruptures
    from asv.step_detect import detect_steps

    def kernel(values: Floats) -> list[int]:
        return list(ruptures.KernelCPD("rbf", min_size=3).fit(np.log(values)).predict(pen=5)[:-1])

    def asv(values: Floats) -> list[int]:
        return [level[0] for level in detect_steps(values.tolist())[1:]]

    return {"ruptures": lambda each: list(map(kernel, each)), "asv": lambda each: list(map(asv, each))}


def judge(title: str, histories: Sequence[Known], detectors: dict[str, Detector]) -> None:
    cells = []
    for detect in detectors.values():
        start = time.process_time()
        reports = detect([history.values for history in histories])
        each = (time.process_time() - start) / len(histories)
        pairs = zip(histories, reports, strict=True)
        missed, false = np.sum([mistakes(history.places, report) for history, report in pairs], axis=0)
        cells.append(f"{missed:4} + {false:4} {each * 1000:7.2f} ms")
    print(f"{title:22} {sum(len(history.places) for history in histories):5}", *cells, sep="   ", flush=True)


def coverage(histories: Sequence[Known]) -> float:
    """The share of the found steps whose interval holds the true size."""
    held = [
        abs(step.shift - shift) <= step.reach + 1e-9
        for history in histories
        for step in find_steps([Series(np.log(history.values))])[0].steps
        for place, shift in zip(history.places, history.shifts, strict=True)
        if abs(step.place - place) <= NEAR
    ]
    return float(np.mean(held))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=100, help="made-up histories of each kind")
    parser.add_argument("--seed", type=int, default=3)
    given = parser.parse_args()
    detectors = {"perfx": perfx, **peers()}
    print("Missed + false steps, and processor time for one history.")
    print(f"{'':22} steps", *(f"{name:>22}" for name in detectors), sep="   ")
    histories = planted(given.folder)
    judge("planted, first half", histories[:_DESIGNED_ON], detectors)
    judge("planted, second half", histories[_DESIGNED_ON:], detectors)
    covered = {}
    for kind in KINDS:
        random = np.random.default_rng(given.seed)
        histories = [made_up(kind, random) for _ in range(given.trials)]
        judge(kind, histories, detectors)
        covered[kind] = coverage(histories)
    print("Intervals that hold the true size:", ", ".join(f"{k} {v:.0%}" for k, v in covered.items()))
    for name, history in real(given.folder).items():
        print(f"{name}, {len(history.values):,} values: its own project reports {history.places}")
        for detector, detect in detectors.items():
            print(f"  {detector:10} {[int(place) for place in detect([history.values])[0]]}")


if __name__ == "__main__":
    main()

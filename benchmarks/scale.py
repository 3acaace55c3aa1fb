"""Extrapolation error and fitting time beside Extra-P, over seeded noisy synthetic functions.

    python -m benchmarks.scale --peer VENV/bin/python [--functions 200] [--seed 1] [CORPUS/extrap]

`--peer` is a Python that has `extrap`. A function is a constant plus a term per parameter, added or
multiplied. It is measured 5 times, with ±2%, ±5% or ±10% of uniform noise, at 5 doubling values of each
parameter, and predicted at 4 times the largest. `any` draws exponents evenly from Extra-P's own default
set, and `common` from those of well-known algorithms. With a folder, each file's points that have the
largest value of the first parameter are also left out and predicted.
"""

import argparse
import json
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

COMMON = [(0, 1), (0, 2), (0.5, 0), (1, 0), (1, 1), (1.5, 0), (2, 0), (2, 1), (3, 0)]
Case = dict[str, Any]


def peer() -> None:
    """Runs in Extra-P's Python, with its default modeller. Without cases, it lists its exponents."""
    from extrap.entities.coordinate import Coordinate
    from extrap.entities.measurement import Measurement
    from extrap.modelers.multi_parameter.multi_parameter_modeler import MultiParameterModeler
    from extrap.modelers.single_parameter.basic import SingleParameterModeler

    results = []
    cases = json.load(sys.stdin)
    for case in cases[:1] + cases:  # The first fit imports more, so it is not timed.
        pairs = zip(case["points"], case["samples"], strict=True)
        measurements = [Measurement(Coordinate(point), None, None, samples) for point, samples in pairs]
        several = len(case["points"][0]) > 1
        modeller = MultiParameterModeler() if several else SingleParameterModeler()
        start = time.perf_counter()
        function = modeller.create_model(measurements).hypothesis.function
        values = [float(function.evaluate(at if several else at[0])) for at in case["at"]]
        results.append({"values": values, "seconds": time.perf_counter() - start})
    del results[:1]
    for block in () if cases else SingleParameterModeler().hypotheses_building_blocks:
        powers = {term.term_type: float(term.exponent) for term in block.simple_terms}
        results.append([powers.get("polynomial", 0), powers.get("logarithm", 0)])
    json.dump(results, sys.stdout)


def ask_peer(python: str, cases: list[Case]) -> list[Any]:
    # Without -P, this folder's bisect.py and profile.py would hide those of the standard library.
    command = [python, "-P", "-W", "ignore", __file__, "--as-peer"]
    return json.loads(subprocess.check_output(command, input=json.dumps(cases), text=True))


def synthetic(random: np.random.Generator, parameters: int, exponents: list[Any]) -> Case:
    axes = [random.choice([2, 4, 8, 16, 32, 64]) * 2.0 ** np.arange(5) for _ in range(parameters)]
    points = np.array([*product(*axes), [axis[-1] * 4 for axis in axes]])
    powers, logs = np.array(exponents)[random.integers(len(exponents), size=parameters)].T
    factors = points**powers * np.log2(points) ** logs
    terms = factors if random.random() < 0.5 else factors.prod(axis=1, keepdims=True)
    coefficients = 10 ** random.uniform(-1, 2, terms.shape[1] + 1)
    values = coefficients[0] + terms @ coefficients[1:]
    noise = random.choice([0.02, 0.05, 0.1])
    samples = values[:-1, None] * (1 + random.uniform(-noise, noise, (len(values) - 1, 5)))
    case = {"points": points[:-1], "samples": samples, "at": points[-1:], "truth": values[-1:]}
    case["new"] = values[-1:] * (1 + random.uniform(-noise, noise, 5).mean())
    return {name: array.tolist() for name, array in case.items()}


def left_out(path: Path) -> list[Case]:
    from perfx.operations.importing import preview

    runs = preview([str(path)]).imports[0].dataset.runs
    regions: dict[Any, list[Any]] = {}
    for run in map(runs.run, range(len(runs))):
        point = [value for name, value in run.parameters.items() if name != "region"]
        regions.setdefault(run.parameters.get("region"), []).append(
            (point, run.values(next(iter(runs.metrics))))
        )
    cases = []
    for measured in regions.values():
        largest = max(point[0] for point, _ in measured)
        kept = [pair for pair in measured if pair[0][0] < largest]
        if hidden := [pair for pair in measured if pair[0][0] == largest and np.mean(pair[1]) > 0]:
            case = {"points": [p for p, _ in kept], "samples": [s for _, s in kept]}
            cases.append(case | {"at": [p for p, _ in hidden], "truth": [np.mean(s) for _, s in hidden]})
    return cases


def ours(case: Case) -> Case:
    from perfx.analyses.scaling.curves import scaling_of
    from perfx.core.experiment import View
    from perfx.tables.sheet import make_sheet
    from tests.builders import run, table

    names = "abc"[: len(case["points"][0])]
    pairs = zip(case["points"], case["samples"], strict=True)
    sheet = make_sheet(table([run(s, **dict(zip(names, p, strict=True))) for p, s in pairs]), View())
    start = time.perf_counter()
    model = scaling_of(sheet, list(names)).curves[0].model
    predictions = [model.predict(at) for at in case["at"]] if model else []
    seconds = time.perf_counter() - start
    covered = [
        p.low <= y <= p.high for p, y in zip(predictions, case.get("new", case["truth"]), strict=False)
    ]
    values = [prediction.value for prediction in predictions] or [np.inf] * len(case["at"])
    return {"values": values, "seconds": seconds, "covered": np.mean(covered or [0])}


def report(title: str, cases: list[Case], theirs: list[Case]) -> None:
    sides = [list(map(ours, cases)), theirs]
    errors = [
        np.median(
            [np.abs(np.divide(r["values"], c["truth"]) - 1).mean() for r, c in zip(side, cases, strict=True)]
        )
        for side in sides
    ]
    times = [np.mean([result["seconds"] for result in side]) * 1000 for side in sides]
    print(
        f"{title:24} {len(cases):4}  error {errors[0]:7.2%} against {errors[1]:7.2%}  "
        f"time {times[0]:5.1f} against {times[1]:6.1f} ms  "
        f"interval holds {np.mean([result['covered'] for result in sides[0]]):.0%}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--peer", default=sys.executable)
    parser.add_argument("--functions", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    random, families = np.random.default_rng(given.seed), {"any": ask_peer(given.peer, []), "common": COMMON}
    for parameters, (family, exponents) in product((1, 2, 3), families.items()):
        cases = [synthetic(random, parameters, exponents) for _ in range(given.functions // parameters)]
        if cases:
            report(f"{parameters} parameters, {family}", cases, ask_peer(given.peer, cases))
    for path in sorted(given.folder.iterdir()) if given.folder else ():
        cases = left_out(path)
        report(path.name, cases, ask_peer(given.peer, cases))


if __name__ == "__main__":
    peer() if "--as-peer" in sys.argv else main()

"""An experiment entry: a folder with `ckp-UID.NNNN.json` for each sub-point of each point."""

import os
import re
from collections import defaultdict
from typing import Any

from msgspec import Struct

from perfx.core.columns import Value
from perfx.core.dimension import STANDARD_METRICS, Dimension
from perfx.core.records import Details, Environment, Run, Status
from perfx.core.run_table import environment_key
from perfx.readers.ck.columns import COLUMNS, basic_view
from perfx.readers.folders import CK_SUB_POINT
from perfx.readers.results import Result, assemble, by_metric
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.tool_json import as_value, at, leaves, tool_json
from perfx.readers.values import as_number, timestamp

_MEASURED = {c.path: (c.dimension.name, c.times) for c in COLUMNS if c.dimension.measured} | {
    "compile.compilation_time": ("build_time", 1)
}
# CK's own bookkeeping, and choices that have a column already.
_NOT_PARAMETERS = re.compile(
    r"(module_uoa|joined_compiler_flags|compiler_vars|repeat|data_uoa|cmd_key|dataset_(uoa|file)"
    r"|host_os|target_os)(\..*)?"
)


class _SubPoint(Struct):
    choices: dict[str, Any] = {}
    features: dict[str, Any] = {}
    characteristics_list: list[dict[str, Any]] = []
    characteristics: dict[str, Any] = {}
    pipeline_state: dict[str, Any] = {}

    @property
    def repetitions(self) -> list[dict[str, Any]]:
        return self.characteristics_list or [self.characteristics]

    def find(self, path: str) -> Value:
        return as_value(at({"choices": self.choices, "features": self.features}, path))


def read(source: Source, options: Options) -> Imported:
    # The files say which points there are: the count in meta.json can be wrong.
    runs: dict[tuple[str, str], list[_SubPoint]] = defaultdict(list)
    for path, load in (source.members or {os.path.basename(source.name): lambda: source}).items():
        if (match := CK_SUB_POINT.fullmatch(path)) or not source.members:
            sub_point = tool_json(load(), _SubPoint)
            runs[match[1] if match else "", environment_key(_environment(sub_point))].append(sub_point)
    info = source.members[".cm/info.json"]().json(dict[str, Any]) if ".cm/info.json" in source.members else {}
    started = timestamp(at(info, "control.iso_datetime"))
    results = [_result(uid, sub_points, started) for (uid, _), sub_points in runs.items()]

    names = dict.fromkeys(name for result in results for name in result.run.parameters)
    single = {_name(key) for points in runs.values() for key in _single_flags(points[0])}
    varying = [n for n in names if n not in single and len({r.run.parameters.get(n) for r in results}) > 1]
    if "flags" not in varying and any(result.run.parameters.get("flags") for result in results):
        varying.insert(0, "flags")
    measured = {name for result in results for name in result.samples}
    dimensions = [column.dimension for column in COLUMNS]
    if measured and "flags" not in names:
        # It was not recorded by CK's program pipeline, so its author chose every name.
        own = {_name(key) for points in runs.values() for key in points[0].repetitions[0]}
        dimensions = [d for d in dimensions if d.name in measured]
        dimensions += [Dimension(name, "metric") for name in sorted(own & measured)]
    if "build_time" in measured:
        dimensions.append(STANDARD_METRICS["build_time"])
    return assemble(
        "Collective Knowledge entry",
        source,
        options,
        results,
        dimensions,
        views=basic_view(varying, measured),
        credit=", ".join(filter(None, (str(at(info, f"control.{k}") or "") for k in ("author", "license")))),
    )


def _result(uid: str, sub_points: list[_SubPoint], started: float | None) -> Result:
    first = sub_points[0]
    repetitions = [repetition for sub_point in sub_points for repetition in sub_point.repetitions]
    failures = [point.pipeline_state for point in sub_points if point.pipeline_state.get("fail") == "yes"]
    reasons = [*(at(r, "run.fail_reason") for r in repetitions), *(f.get("fail_reason") for f in failures)]
    run = Run(
        parameters=_parameters(first),
        status="failed" if failures else "ok",
        environment=_environment(first),
        started=started,
        uid=uid,
        details=Details(
            message=str(next(filter(None, reasons), "")),
            features={"choices": first.choices, "features": first.features, "characteristics": repetitions},
        ),
    )
    samples = [_sample(point, i) for point in sub_points for i in range(len(point.repetitions))]
    return Result(run, by_metric(samples), [_status(repetition) for repetition in repetitions])


def _name(key: str) -> str:
    name = re.sub(r"\W", "_", key.strip())
    return f"chosen_{name}" if name in STANDARD_METRICS else name


def _single_flags(point: _SubPoint) -> dict[str, Any]:
    flags = point.choices.get("compiler_flags")
    return {key: flag for key, flag in flags.items() if flag} if isinstance(flags, dict) else {}


def _parameters(point: _SubPoint) -> dict[str, Value]:
    if not point.choices and point.features and "platform" not in point.features:
        # Without choices, the features are all that tells points apart.
        return {re.sub(r"\W", "_", key): as_value(item) for key, item in leaves(point.features).items()}
    flags = (
        at(point.repetitions[0], "compile.joined_compiler_flags")
        or point.choices.get("joined_compiler_flags")
        or " ".join(map(str, _single_flags(point).values()))
    )
    variables = point.choices.get("compiler_vars")
    if not isinstance(variables, dict):
        variables = {}
    others = leaves({key: choice for key, choice in point.choices.items() if key != "compiler_flags"})
    return {
        "flags": str(flags).strip(),
        "compiler_vars": " ".join(f"{name}={value}" for name, value in variables.items()) or None,
        **{
            c.dimension.name: point.find(c.path)
            for c in COLUMNS
            if c.dimension.role == "parameter" and c.path
        },
        **{
            _name(key): as_value(choice)
            for key, choice in (others | _single_flags(point)).items()
            if choice != "" and not _NOT_PARAMETERS.fullmatch(key)
        },
    }


def _environment(point: _SubPoint) -> Environment:
    facts = {c.dimension.name: point.find(c.path) for c in COLUMNS if c.dimension.role == "environment"}
    machine = point.find("features.platform.platform.name")
    # CK writes `NAME (MODEL)`, and the model may repeat the name.
    host = re.sub(r"^(.+?) \((\1.*)\)$", r"\2", machine[:200]) if isinstance(machine, str) else ""
    cores = as_number(facts["cores"])
    return facts | {
        "host": host or facts["cpu"],
        "cores": cores,
        "os": point.find("features.platform.os.name"),
    }


def _sample(point: _SubPoint, index: int) -> dict[str, float]:
    state = {"current_freq.0": point.find("features.platform.cpu.current_freq.0")}
    state["gpu_freq"] = point.find("choices.gpu_freq")
    sample = {}
    for path, item in (state | leaves(point.repetitions[index])).items():
        if (number := as_number(item)) is None:
            continue
        if path in _MEASURED:
            name, times = _MEASURED[path]
            sample[name] = number * times
        elif not isinstance(item, str) and not path.startswith(("current_freq.", "compile.obj_sizes.")):
            sample[_name(re.sub(r"^(run|compile)\.(run_time_state\.)?", "", path))] = number
    return sample


def _status(repetition: dict[str, Any]) -> Status:
    if at(repetition, "compile.compilation_success") == "no":
        return "build-failed"
    if at(repetition, "run.output_check_failed") == "yes":
        return "wrong-output"
    if at(repetition, "run.run_success") == "no":
        return "failed"
    return "ok"

"""The .rsf raw result: lines like `spec.cpu2017.results.505_mcf_r.base.000.ratio: 3.2`."""

import base64
import bz2
import re
import zlib
from collections import defaultdict

from perfx.readers.source import Imported, Options, Source
from perfx.readers.spec.report import TUNINGS, Iteration, Report, report_text, several_reports
from perfx.readers.values import as_number

_LINE = re.compile(r"^spec\.\w+\.([\w.+-]+):(.*)", re.MULTILINE)
_RESULT = re.compile(r"results\.([\w+-]+)\.(base|peak)\.(\d+)\.(\w+)")
_OPTIONS = re.compile(r"compopts\d+\.([\w+-]+)\.(base|peak)")
_VERSIONS = re.compile(r"compvers\d+\.([\w+-]+)\.(base|peak)")
_HEADINGS = {
    "hw_cpu_name": ("Hardware", "CPU Name"),
    "sw_os": ("Software", "OS"),
    "sw_compiler": ("Software", "Compiler"),
    "hw_cpu_max_mhz": ("Hardware", "Max MHz"),
    "hw_cpu_nominal_mhz": ("Hardware", "Nominal MHz"),
    "hw_nchips": ("Hardware", "Chips"),
    "hw_ncores": ("Hardware", "Cores"),
    "hw_nthreadspercore": ("Hardware", "Threads per core"),
    "hw_ncpuorder": ("Hardware", "Orderable"),
    "hw_pcache": ("Hardware", "Cache L1"),
    "hw_scache": ("Hardware", "Cache L2"),
    "hw_tcache": ("Hardware", "Cache L3"),
    "hw_ocache": ("Hardware", "Other cache"),
    "hw_memory": ("Hardware", "Memory"),
    "hw_disk": ("Hardware", "Storage"),
    "hw_avail": ("Result", "Hardware availability"),
    "sw_avail": ("Result", "Software availability"),
    "sw_file": ("Software", "File System"),
    "sw_state": ("Software", "System State"),
    "fw_bios": ("Software", "Firmware"),
    "hw_accel_name": ("Accelerator", "Accel Name"),
    "hw_accel_model": ("Accelerator", "Accel Model"),
    "power_management": ("Software", "Power Management"),
    "test_sponsor": ("Result", "Test sponsor"),
    "tester": ("Result", "Tested by"),
    "test_date": ("Result", "Test date"),
    "license_num": ("Result", "License"),
    "size": ("Result", "Size"),
    "errors": ("Notes", "Errors"),
}
_SECTIONS = {"hw": "Hardware", "sw": "Software", "notes": "Notes"}
_MOST_OPTION_BYTES = 2**20


def read(source: Source, options: Options) -> Imported:
    runs: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    packed: dict[tuple[str, ...], list[str]] = defaultdict(list)
    versions: dict[tuple[str, ...], list[str]] = defaultdict(list)
    parts: dict[str, list[str]] = defaultdict(list)
    for key, text in _LINE.findall(report_text(source)):
        if match := _RESULT.fullmatch(key):
            runs[match.groups()[:3]][match[4]] = text.strip()
        elif match := _OPTIONS.fullmatch(key):
            packed[match.groups()].append(text.strip())
        elif match := _VERSIONS.fullmatch(key):
            versions[match.groups()].append(text.strip())
        else:
            parts[re.sub(r"^node_compute_|_?\d{3}$", "", key)].append(text.strip())
    if len(parts.get("metric", ())) > 1:
        raise several_reports(source)
    fields = {key: ("\n" if key.startswith(("notes", "errors")) else " ").join(p) for key, p in parts.items()}

    report = Report(valid=fields.get("invalid", "0") == "0", started=as_number(fields.get("time")))
    names = ("system_vendor", "system_name") if "system_name" in fields else ("hw_vendor", "hw_model")
    report.system = " ".join(filter(None, map(fields.get, names)))
    for tuning in TUNINGS:
        report.add_score(f"{tuning}mean", fields.get(f"{tuning}mean", ""))
    _read_description(report, fields, versions)
    for (name, tuning), pieces in packed.items():
        for kind, flags in _flags("".join(pieces)).items():
            report.flags[tuning, kind][name.replace("_", ".", 1)] = flags
    for (name, tuning, _), run in runs.items():
        benchmark = name.replace("_", ".", 1)
        report.iterations.append(_iteration(benchmark, tuning, run))
        if tuning == "peak" and run.get("basepeak") == "1":
            report.flags[tuning, "optimization"][benchmark] = "basepeak = yes"
    return report.imported("SPEC raw result", source, options)


def _read_description(
    report: Report, fields: dict[str, str], versions: dict[tuple[str, ...], list[str]]
) -> None:
    for key, text in fields.items():
        section, heading = _HEADINGS.get(key) or (_SECTIONS.get(key.partition("_")[0], ""), key)
        if section and text.strip("- "):
            report.description[section][heading] = text
    if platform := _unpacked(fields.get("compnotes_sysinfo", "")).strip():
        report.description["Notes"]["Platform Notes"] = platform
    if compilers := _compiler_notes(versions):
        report.description["Notes"]["Compiler Version Notes"] = compilers


def _iteration(benchmark: str, tuning: str, run: dict[str, str]) -> Iteration:
    time = as_number(run.get("reported_time"))
    given = {
        "copies": as_number(run.get("copies", run.get("clcopies"))),
        "threads": as_number(run.get("threads")),
        "ranks": as_number(run.get("ranks")),
        "reference_time": as_number(run.get("reference")),
    }
    return Iteration(benchmark, tuning, run.get("valid") or "X", time, as_number(run.get("ratio")), given)


def _unpacked(packed: str) -> str:
    """Read a compressed record. A damaged one is empty."""
    try:
        data = base64.b64decode(packed)
        unpacker = bz2.BZ2Decompressor() if data.startswith(b"BZh") else zlib.decompressobj()
        return unpacker.decompress(data, _MOST_OPTION_BYTES).decode(errors="replace")
    except (ValueError, OSError, zlib.error):
        return ""


def _compiler_notes(versions: dict[tuple[str, ...], list[str]]) -> str:
    """Give what the compilers said of themselves, once for all the builds that agree."""
    builds: dict[str, list[str]] = defaultdict(list)
    for (name, tuning), pieces in versions.items():
        if text := _unpacked("".join(pieces)).strip():
            builds[text].append(f"{name.replace('_', '.', 1)}({tuning})")
    return "\n\n".join(f"{' '.join(names)}\n{text}" for text, names in builds.items())


def _flags(packed: str) -> dict[str, str]:
    """Read a build's record, with lines like `O: OPTIMIZE="-O3"`."""
    record = _unpacked(packed)
    patterns = {"optimization": r'^O: \w+="(.*)"', "portability": r'^P: \w*PORTABILITY="(.*)"'}
    return {
        kind: " ".join(" ".join(dict.fromkeys(re.findall(pattern, record, re.MULTILINE))).split())
        for kind, pattern in patterns.items()
    }

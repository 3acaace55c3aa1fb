"""Against file trees laid out as the kernel documents them, and a stand-in for nvidia-smi."""

import os
import struct
import sys
import threading
import time
from pathlib import Path
from subprocess import CompletedProcess

import pytest

from perfx.core.dimension import Dimension
from perfx.core.experiment import Experiment
from perfx.core.records import Run, Sample
from perfx.measuring.doctor import noise_sources
from perfx.render.bench_text import run_summary
from perfx.render.point_details import metric_lines
from perfx.runners.agent import counters, facts
from perfx.runners.agent.events import event_code
from perfx.runners.agent.sensors import Sensors
from perfx.runners.trial import Trial

CPU = "devices/system/cpu"


def write(files):
    for name, value in files.items():
        Path("sys", name).parent.mkdir(parents=True, exist_ok=True)
        Path("sys", name).write_text(f"{value}\n")


def zone(number, name, energy):
    folder = f"class/powercap/intel-rapl:{number}"
    return {f"{folder}/name": name, f"{folder}/energy_uj": energy, f"{folder}/max_energy_range_uj": 1000}


def measured(before, *later, seconds=2.0, cpus=()):
    write(before)
    sensors = Sensors(root="sys")
    sensors.cpus = list(cpus)
    sensors.begin()
    for files in later:
        write(files)
        sensors.tick()
    return sensors.end(seconds)


def clocks(*kilohertz):
    return {f"{CPU}/cpu{n}/cpufreq/scaling_cur_freq": khz for n, khz in enumerate(kilohertz)}


def busy(*ticks):
    return {"../proc/stat": "\n".join(f"cpu{n} {user} 0 0 500" for n, user in enumerate(ticks))}


def stand_in(name, script, monkeypatch):
    Path(name).write_text(script)
    Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")


def test_the_frequency_is_that_of_the_working_cores_although_an_idle_one_reports_more():
    files = clocks(800_000, 3_000_000, 1_200_000) | busy(0, 0, 0)
    assert measured(files, busy(5, 1, 0)) == {"cpu_freq": 0.8e9}
    assert measured(files, busy(5, 0, 5)) == {"cpu_freq": 1e9}
    assert measured(files, busy(5, 0, 5), cpus=[2]) == {"cpu_freq": 1.2e9}
    assert measured(files, busy(0, 0, 0)) == {}


def test_a_raspberry_pis_frequency_is_the_firmwares(monkeypatch):
    files = clocks(1_500_000) | {"firmware/devicetree/base/model": "Raspberry Pi 4 Model B Rev 1.4"}
    assert measured(files, cpus=[0]) == {} and "vcgencmd" in Sensors(root="sys").missing["cpu_freq"]
    stand_in("vcgencmd", "#!/bin/sh\necho 'frequency(48)=600117184'", monkeypatch)
    assert measured(files) == {"cpu_freq": 600117184}


def test_energy_does_not_wait_for_a_slow_frequency(monkeypatch):
    write(clocks(1) | zone(0, "package-0", 0))
    sensors, reading, release = Sensors(root="sys"), threading.Event(), threading.Event()

    def slowly(*_):
        if threading.current_thread() is ticker:
            reading.set()
            release.wait(5)
        write(zone(0, "package-0", 750))

    monkeypatch.setattr("perfx.runners.agent.frequency.Frequency.read", slowly)
    ticker = threading.Thread(target=sensors.tick)
    sensors.begin()
    ticker.start()
    reading.wait()
    write(zone(0, "package-0", 100))
    assert sensors.end(1)["energy"] == pytest.approx(100e-6)
    release.set()
    ticker.join()


def test_what_the_host_does_not_say_is_unknown_with_a_reason():
    assert measured({f"{CPU}/cpu0/cpufreq/cpuinfo_max_freq": 3_900_000}) == {}
    assert Sensors(root="sys").missing.keys() == {"cpu_freq", "energy", "power"}


def test_an_energy_counter_wraps_as_often_as_it_must():
    assert measured(zone(0, "package-0", 990), zone(0, "package-0", 10))["energy"] == pytest.approx(20e-6)
    turns = [zone(0, "package-0", energy) for energy in (600, 200, 800, 400)]
    assert measured(zone(0, "package-0", 0), *turns)["energy"] == pytest.approx(2400e-6)
    assert measured(zone(0, "package-0", 0), *turns, seconds=0.001) == {}


def test_no_domain_counts_twice_in_the_total():
    domains = {"0": "package-0", "0:0": "core", "0:1": "dram", "1": "psys"}
    before, after = (
        {k: v for n, name in domains.items() for k, v in zone(n, name, e).items()} for e in (0, 100)
    )
    metrics = measured(before, after)
    assert (metrics["energy"], metrics["power"]) == pytest.approx((200e-6, 100e-6))
    assert metrics["energy_package_0_core"] == metrics["energy_psys"] == pytest.approx(100e-6)


def test_hwmon_gives_power_and_energy_by_label():
    chip = "class/hwmon/hwmon3"
    before = {f"{chip}/name": "ina231", f"{chip}/power1_label": "A15", f"{chip}/power1_input": 0}
    before |= {f"{chip}/energy1_input": 5_000_000, f"{chip}/energy2_input": 9}
    later = [{f"{chip}/power1_input": watts * 10**6, f"{chip}/energy1_input": 9_000_000} for watts in (2, 4)]
    assert measured(before, *later, {f"{chip}/power1_input": 3 * 10**6, f"{chip}/energy2_input": 1}) == {
        "power_ina231_a15": 3,
        "energy_ina231_energy1": 4,
        "power_ina231_energy1": 2,
    }


def test_an_average_counts_only_once_it_lies_within_the_sample():
    meter = "class/hwmon/hwmon0/device"
    write(
        {
            f"{meter}/name": "meter",
            f"{meter}/power1_average": 9**9,
            f"{meter}/power1_average_interval": 60_000,
        }
    )
    assert measured({}, {}) == {} and "60 s" in Sensors(root="sys").unknown["power_meter_power1"]
    write({f"{meter}/power1_average_interval": 200})
    sensors = Sensors(root="sys")
    sensors.begin()
    sensors.tick()
    write({f"{meter}/power1_average": 100 * 10**6})
    time.sleep(0.2)
    assert sensors.end(0.2) == {"power_meter_power1": 100}


def counted(monkeypatch, pmus, answers):
    """`answers` has the count, time enabled and time running of each type and config that can be opened."""
    write({f"pmus/{kind}/{name}": kind for kind in pmus for name in ("type", "cpus")})

    def open_event(code, *_):
        if code not in answers:
            raise FileNotFoundError
        reader, writer = os.pipe()
        os.write(writer, struct.pack("QQQ", *answers[code]))
        os.close(writer)
        return reader

    monkeypatch.setattr(counters, "_PMUS", "sys/pmus")
    monkeypatch.setattr(counters, "_open", open_event)
    opened = counters.Counters(["cycles"], 1)
    return opened.read().get("cycles"), opened.scaled, opened.unknown.get("cycles", "")


def test_a_count_that_shared_its_counter_is_scaled_and_says_so(monkeypatch):
    assert counted(monkeypatch, [], {(0, 0): (100, 10, 5)}) == (200, {"cycles": 0.5}, "")
    assert counted(monkeypatch, [], {(0, 0): (100, 10, 10)}) == (100, {}, "")
    assert "no counter free" in counted(monkeypatch, [], {(0, 0): (0, 10, 0)})[2]


def test_a_hybrid_processors_kinds_of_core_add_up(monkeypatch):
    core, atom = (0, 4 << 32), (0, 8 << 32)
    assert counted(monkeypatch, [4, 8], {core: (90, 10, 3), atom: (70, 10, 7)}) == (160, {}, "")
    assert counted(monkeypatch, [4, 8], {core: (90, 10, 10)}) == (90, {}, "")
    for only in (core, (0, 0)):
        count, _, reason = counted(monkeypatch, [4, 8], {only: (90, 10, 3)})
        assert count is None and "every kind" in reason


def test_events_have_the_kernels_codes_and_a_rate_per_cycle():
    assert counters.with_rates({"cycles": 4, "instructions": 6})["instructions_per_cycle"] == 1.5
    assert (event_code("LLC-load-misses"), event_code("r01c2")) == ((3, 0x10002), (4, 0x1C2))


NVIDIA_SMI = """#!{python}
import sys, time
instant = "power.draw.instant" in sys.argv[1]
if instant and not {has_instant}:
    sys.exit('Field "power.draw.instant" is not a valid field to query.')
history = []
while True:
    history.append((time.monotonic(), float(open("{folder}/watts").read() or 0)))
    recent = [watts for when, watts in history if when > history[-1][0] - (0.1 if instant else 1)]
    print(f"0, 210, 30.5\\n1, 1410, {{sum(recent) / len(recent)}}\\n2, 300, [N/A]", flush=True)
    time.sleep(0.02)
"""


@pytest.mark.parametrize(
    ("has_instant", "seconds", "powers"),
    [(True, 0.5, [430.5, 130.5]), (False, 0.2, None), (False, 1.4, [430.5, 130.5])],
)
def test_a_gpus_power_is_not_smeared_across_commands(perfx, monkeypatch, has_instant, seconds, powers):
    Path("watts").write_text("0")
    script = NVIDIA_SMI.format(python=sys.executable, has_instant=has_instant, folder=Path.cwd())
    stand_in("nvidia-smi", script, monkeypatch)
    commands = [f"echo {watts} > watts; sleep {seconds}" for watts in (400, 100)]
    rows = perfx("bench", *commands, "--gpu", "-r", 1, "--json").json["points"]
    assert [row["gpu_freq"] for row in rows] == [1.41e9] * 2
    if powers:
        assert [row["gpu_power"] for row in rows] == pytest.approx(powers, rel=0.02)
    else:
        assert all(row.get("gpu_power") is None for row in rows)
        assert "more than 1.15 s" in perfx("bench", "true", "--gpu", "-r", 1).out


@pytest.mark.parametrize(
    ("cpuinfo", "name"),
    [
        ("model name\t: AMD EPYC  7763\n", "AMD EPYC 7763"),
        (
            "model name\t: ARMv7 Processor rev 3 (v7l)\nHardware\t: BCM2835\nModel\t: Raspberry Pi 4",
            "Raspberry Pi 4",
        ),
        ("CPU implementer\t: 0x41\nCPU part\t: 0xd40\n" * 2, "Arm Neoverse-V1"),
        (
            "CPU implementer\t: 0x41\nCPU part\t: 0xd05\nCPU implementer\t: 0x46\nCPU part\t: 0x001",
            "Arm Cortex-A55 + Arm implementer 0x46 part 0x001",
        ),
        ("", "Apple M2 Pro"),
    ],
)
def test_processors_are_named(monkeypatch, cpuinfo, name):
    monkeypatch.setattr(facts, "read_text", lambda _: cpuinfo)
    monkeypatch.setattr("subprocess.run", lambda *_, **__: CompletedProcess([], 0, b"Apple M2 Pro\n", b""))
    assert facts.machine()["cpu"] == name


def test_the_doctor_names_a_governor_and_boost(perfx):
    write({f"{CPU}/cpu0/cpufreq/scaling_governor": "powersave", f"{CPU}/intel_pstate/no_turbo": 0})
    assert {"governor", "boost"} <= {finding.kind for finding in noise_sources(Path("sys", CPU))}
    assert "cpu_freq" in perfx("doctor").out


def test_a_scaled_count_is_shown_as_an_estimate():
    trial = Trial("", Run(uid="0" * 16, samples=[Sample({"time": 1, "cycles": 200})]))
    trial.hear({"event": "details", "point": "", "scaled_counters": {"cycles": 0.5}})
    run = Run(uid="0" * 16, samples=trial.samples, details=trial.details)
    experiment = Experiment(name="e", first_name="e", dimensions=(Dimension("cycles", "counter"),))
    for lines in (run_summary("", run, ["cycles"]), metric_lines(experiment, run, "median")):
        assert "an estimate, since it had a counter for as little as 50%" in "\n".join(lines)

"""Against file trees laid out as the kernel documents them, and a stand-in for nvidia-smi."""

import os
from pathlib import Path

import pytest

from perfx.measuring.doctor import noise_sources
from perfx.runners.agent.counters import scaled, with_rates
from perfx.runners.agent.events import event_code
from perfx.runners.agent.sensors import Sensors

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


def test_the_frequency_is_the_current_one_of_the_working_core():
    files = {f"{CPU}/cpu{n}/cpufreq/scaling_cur_freq": khz for n, khz in enumerate((800_000, 1_600_000))}
    files[f"{CPU}/cpu0/cpufreq/cpuinfo_max_freq"] = 3_900_000
    assert measured(files) == {"cpu_freq": 1.6e9}
    assert measured(files, cpus=[0]) == {"cpu_freq": 0.8e9}


def test_what_the_host_does_not_say_is_unknown_with_a_reason():
    assert measured({f"{CPU}/cpu0/cpufreq/cpuinfo_max_freq": 3_900_000}) == {}
    assert Sensors(root="sys").unknown.keys() == {"cpu_freq", "energy", "power"}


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


def test_counts_are_scaled_for_sharing_and_rated_per_cycle():
    assert (scaled(100, 10, 5), scaled(0, 10, 0)) == (200, None)
    assert with_rates({"cycles": 4, "instructions": 6})["instructions_per_cycle"] == 1.5
    assert (event_code("LLC-load-misses"), event_code("r01c2")) == ((3, 0x10002), (4, 0x1C2))


def test_nvidia_figures_are_read_while_the_command_runs(perfx, monkeypatch):
    Path("nvidia-smi").write_text(
        "#!/bin/sh\nwhile :; do printf '0, 210, 30.5\\n1, 1410, 200\\n2, 300, [N/A]\\n'; sleep 0.02; done\n"
    )
    Path("nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    [row] = perfx("bench", "sleep 0.2", "--gpu", "-r", 3, "--json").json["points"]
    assert (row["gpu_freq"], row["gpu_power"]) == (1.41e9, 230.5)


def test_the_doctor_names_a_governor_and_boost(perfx):
    write({f"{CPU}/cpu0/cpufreq/scaling_governor": "powersave", f"{CPU}/intel_pstate/no_turbo": 0})
    assert {"governor", "boost"} <= {finding.kind for finding in noise_sources(Path("sys", CPU))}
    assert "cpu_freq" in perfx("doctor").out

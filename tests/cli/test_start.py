import os
import subprocess
import sys


def test_a_measured_program_does_not_get_what_perfx_sets_for_its_own_numpy(tmp_path):
    variables = {name: value for name, value in os.environ.items() if name != "OPENBLAS_THREAD_TIMEOUT"}
    words = [sys.executable, "-m", "perfx", "bench", "-r", "1", "--output", tmp_path / "seen", "env"]
    subprocess.run(words, env=variables, check=True, capture_output=True)
    seen = (tmp_path / "seen").read_text()
    assert "PATH=" in seen and "OPENBLAS_THREAD_TIMEOUT" not in seen


def test_an_agent_that_starts_early_is_the_one_that_measures_and_none_outlives_its_command(
    perfx, monkeypatch
):
    started, popen = [], subprocess.Popen

    def noting(words, **options):
        process = popen(words, **options)
        if words[0] == sys.executable:
            started.append(process)
        return process

    monkeypatch.setattr(subprocess, "Popen", noting)
    perfx("bench", "-r", "1", "--dry-run", "true")
    assert not started
    perfx("bench", "-r", "1", "true")
    assert [process.returncode for process in started] == [0]
    perfx("bench", "-D", "2", "true", status=2)
    assert len(started) == 2 and started[1].returncode is not None

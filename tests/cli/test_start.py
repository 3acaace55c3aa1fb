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


_UNTIDY_COMMAND = """
import sys, tempfile, threading
import perfx.__main__, perfx.cli.main

def untidy():
    global folder
    folder = tempfile.TemporaryDirectory(dir=sys.argv[1])
    threading.Timer(0.1, print, ["late"]).start()
    print("no line break, ", end="")
    sys.exit(3)

perfx.cli.main.main = untidy
perfx.__main__.main()
"""


def test_the_quick_end_keeps_the_status_the_output_the_threads_and_the_tidying_up(tmp_path):
    (folder := tmp_path / "temporary").mkdir()
    done = subprocess.run([sys.executable, "-c", _UNTIDY_COMMAND, folder], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (3, "no line break, late\n", "")
    assert not list(folder.iterdir())


def test_a_plain_bench_imports_no_reader_no_harness_and_no_large_library():
    words = [sys.executable, "-X", "importtime", "-m", "perfx", "bench", "-r", "2", "true"]
    lines = subprocess.run(words, check=True, capture_output=True, text=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "perfx.operations.bench" in imported
    assert not imported & {"perfx.readers", "perfx.runners.harnesses", "tomllib", "pandas", "scipy", "rich"}

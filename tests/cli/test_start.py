import os
import subprocess
import sys


def test_a_measured_program_does_not_get_what_perfx_sets_for_its_own_numpy(tmp_path):
    variables = {name: value for name, value in os.environ.items() if name != "OPENBLAS_THREAD_TIMEOUT"}
    words = [sys.executable, "-m", "perfx", "bench", "-r", "1", "--output", tmp_path / "seen", "env"]
    subprocess.run(words, env=variables, check=True, capture_output=True)
    seen = (tmp_path / "seen").read_text()
    assert "PATH=" in seen and "OPENBLAS_THREAD_TIMEOUT" not in seen

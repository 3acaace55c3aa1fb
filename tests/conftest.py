import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from perfx.cli.main import cli
from perfx.storage.store import Store

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """No test touches the user's own store, cache or settings."""
    monkeypatch.setenv("PERFX_STORE", str(tmp_path / "store.sqlite"))
    monkeypatch.setenv("PERFX_LOCK", str(tmp_path / "lock"))
    # With this set, a pytest-benchmark that a test starts times nothing.
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    for name in ("DATA", "CACHE", "CONFIG", "STATE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(tmp_path / name.lower()))


@pytest.fixture(autouse=True)
def undisturbed(request, monkeypatch):
    """Tests run side by side, so their runs would be disturbed at random, and then take no row."""
    if "sees_disturbance" not in request.fixturenames:
        monkeypatch.setattr("perfx.stats.diagnosis.disturbance", lambda run: "")


@pytest.fixture
def sees_disturbance():
    """For a test whose runs may be found disturbed."""


@pytest.fixture
def store():
    with Store() as opened:
        yield opened


@pytest.fixture(scope="session")
def corpus():
    folder = Path(os.environ.get("PERFX_CORPUS", Path(__file__).parents[2] / "shared" / "corpus"))
    if not folder.is_dir():
        pytest.skip(f"the corpus of real result files is not at {folder}")
    return folder


@dataclass
class Output:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.fixture
def perfx():
    """Runs a command line in this process, on the test's store, and checks its exit status."""

    def run(*words, status=0, input=None):
        result = CliRunner().invoke(cli, [str(word) for word in words], input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return Output(result.stdout, result.stderr)

    return run

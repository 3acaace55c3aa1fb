import pytest

from tests.readers.tools.importing import Read


@pytest.fixture
def read_text(tmp_path):
    def read(text, **corrections):
        (tmp_path / "results").write_text(text, encoding="utf-8")
        return Read(tmp_path / "results", **corrections)

    return read

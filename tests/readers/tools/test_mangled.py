"""Whatever happens to a file, it gives a sound experiment or an error that names it."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfx.core.errors import PerfxError
from perfx.operations.importing import preview
from perfx.readers.registry import FORMATS
from tests.readers.tools.importing import FILES, Read

SAMPLES = sorted(path.name for path in FILES.iterdir())
ODD = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"1e150",
    b"9" * 30,
    b"null",
    b"NaN",
    b"[]",
    b"{}",
    b'""',
    b"x",
    b"\n",
    b"\xff",
]
NAMES = [b"uid", b"host", b"time", b"time_n", b'"status"', b"true", b"\t", b"-" * 5]


def mangled(data, random):
    pieces = re.findall(rb'"[^"\n]*"|[\w.]+|\W', data)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(pieces))
        pieces[at : at + random.choice([1, 1, 1, 1, 9, 999])] = [random.choice(ODD + NAMES + pieces[::7])]
    return b"".join(pieces)


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(name=st.sampled_from(SAMPLES), random=st.randoms(use_true_random=True))
def test_a_mangled_file(tmp_path_factory, name, random):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(mangled((FILES / name).read_bytes(), random))
    try:
        read = Read(path)
    except PerfxError as error:
        assert name in str(error)
    else:
        assert all(len(read[column]) == len(read.table) for column in read.table.dimensions)


@pytest.mark.parametrize("format", [format.name for format in FORMATS])
def test_a_file_read_as_another_format(format):
    for name in SAMPLES:
        try:
            assert preview([str(FILES / name)], format=format).imports
        except PerfxError as error:
            assert name in str(error)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_saved_on_windows_reads_the_same(tmp_path, name):
    (tmp_path / name).write_bytes(
        b"\xef\xbb\xbf" + (FILES / name).read_bytes().replace(b"\n", b"\r\n") + b"\r\n"
    )
    ours, theirs = Read(name), Read(tmp_path / name)
    assert ours.experiment == theirs.experiment
    assert all(ours.run(row) == theirs.run(row) for row in range(len(ours.table)))

import os
import shlex

import pytest

from perfx.core.errors import PerfxError
from perfx.core.listed_files import listed_files
from perfx.core.text import suggested


@pytest.fixture
def folder(tmp_path):
    for name in ("in/a.c", "in/.env", "in/.ci/b.c", "in/src/c.c", "in/src/.d.c", "out/key.c"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for name, target in {"own.c": "a.c", "src/key.c": "../../out/key.c", "far": "../out"}.items():
        (tmp_path / "in" / name).symlink_to(target)
    os.mkfifo(tmp_path / "in/pipe")
    (tmp_path / "linked").symlink_to("in")
    return tmp_path / "linked"


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        *((pattern, "a.c own.c src/c.c") for pattern in ("*", ".", "**", "**/*.c")),
        ("*/*.c", "src/c.c"),
        (".env", ".env"),
        (".ci/*", ".ci/b.c"),
        ("**/.*.c", "src/.d.c"),
    ],
)
def test_patterns_skip_hidden_files_and_links_that_lead_out(folder, pattern, names):
    assert sorted(listed_files(folder, (pattern,))) == names.split()


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        *((name, "leads out of the recipe's folder") for name in ("src/key.c", "far", "far/key.c")),
        ("far/*", "lies outside"),
        ("*env", "only hidden files"),
        ("pipe", "is a pipe or a device"),
    ],
)
def test_what_cannot_be_packed_is_refused(folder, pattern, message):
    with pytest.raises(PerfxError, match=message):
        listed_files(folder, (pattern,))


def test_a_name_that_is_not_utf_8_is_refused(folder):
    (folder / os.fsdecode(b"caf\xe9")).touch()
    with pytest.raises(PerfxError, match=r"the name caf\\udce9 is not UTF-8"):
        listed_files(folder, (".",))


def test_a_suggested_command_keeps_each_name_one_word():
    assert shlex.split(suggested("attach", "x;touch 'y';")) == ["perfx", "attach", "x;touch 'y';"]

import os
import shutil
import stat
import subprocess
import sys

import pytest

from perfx.core import files
from perfx.core.errors import PerfxError
from perfx.core.files import check_writable, write_whole
from perfx.storage.store import Store


@pytest.mark.parametrize("suffix", ["", "-wal", "-shm", "-journal", "-running"])
@pytest.mark.parametrize("way", ["direct", "symlink", "folder link"])
def test_no_part_of_the_store_is_written(store, tmp_path, suffix, way):
    path = tmp_path / f"store.sqlite{suffix}"
    if way == "symlink":
        (tmp_path / "out.json").symlink_to(path)
        path = tmp_path / "out.json"
    elif way == "folder link":
        (tmp_path / "here").symlink_to(tmp_path)
        path = tmp_path / "here" / path.name
    with pytest.raises(PerfxError, match="is the store"):
        write_whole(path, b"gone")
    assert store.names() == []


def test_a_hard_link_and_a_store_that_is_not_in_use_are_refused(tmp_path):
    Store().close()
    os.link(tmp_path / "store.sqlite", tmp_path / "linked.json")
    shutil.copy(tmp_path / "store.sqlite", tmp_path / "other.json")
    for name in ("linked.json", "other.json", "other.json-wal"):
        with pytest.raises(PerfxError, match="is the store"):
            check_writable(tmp_path / name)


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_file_keeps_its_mode_and_a_link_stays(tmp_path, mode):
    (tmp_path / "real").touch()
    (tmp_path / "real").chmod(mode)
    (tmp_path / "link").symlink_to("real")
    write_whole(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"new"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == mode


def test_the_longest_name_is_written(tmp_path):
    write_whole(tmp_path / ("a" * 255), b"x")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"x"]


@pytest.mark.parametrize(
    ("name", "cause"), [("a" * 256, "too long"), ("no/file", "no folder"), (".", "Is a directory")]
)
def test_what_cannot_be_written_is_told_beforehand(tmp_path, name, cause):
    with pytest.raises(PerfxError, match=cause):
        check_writable(tmp_path / name)


def test_a_loop_of_links_gets_a_message(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(PerfxError, match="symbolic links"):
        write_whole(tmp_path / "loop", b"x")


def test_a_pipe_is_written_into_once_it_has_a_reader(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe")
    monkeypatch.setattr(files, "_READER_SECONDS", 0)
    with pytest.raises(PerfxError, match="nothing reads"):
        write_whole(tmp_path / "pipe", b"lost")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_whole(tmp_path / "pipe", b"through")
    assert os.read(reader, 99) == b"through"
    os.close(reader)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_redirected_output_is_added_to_in_order(tmp_path, name):
    program = (
        "from pathlib import Path; from perfx.core.files import write_whole;"
        f"print('before'); write_whole(Path({name!r}), b'file\\n'); print('after')"
    )
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([sys.executable, "-c", program], stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "earlier\nbefore\nfile\nafter\n"

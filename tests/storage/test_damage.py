import random
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from perfx.cli.main import cli

COLUMNS = [
    *(f"chunks.{part}" for part in ("uids", "header", "arrays", "details")),
    *("descriptions.content", "pieces.content", "contents.pieces"),
]


@pytest.fixture
def path(perfx, tmp_path):
    (tmp_path / "data").write_bytes(random.Random(1).randbytes(30_000))
    recipe = 'name = "m"\nrun = "true {n}"\nruns = 2\nfiles = ["data"]\n[parameters]\nn = [1, 2]'
    (tmp_path / "r.toml").write_text(recipe)
    perfx("run", tmp_path / "r.toml")
    return tmp_path / "store.sqlite"


def damage(path, column, value):
    table, name = column.split(".")
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"UPDATE {table} SET {name} = {value.format(name)}")


@pytest.mark.parametrize("value", ["substr({0}, 1, length({0}) / 2)", "x''", "x'ff00ff'", "'{{}}'"])
def test_damage_gets_a_message_and_the_experiment_can_be_purged(path, perfx, value):
    whole = path.read_bytes()
    for column in COLUMNS:
        path.write_bytes(whole)
        damage(path, column, value)
        message = perfx("export", "m", "-o", path.with_name("out.json"), status=2).err
        assert f"The store {path} is damaged" in message, column
        perfx("delete", "m", "--purge", "--yes")


def test_no_changed_byte_or_cut_gives_a_traceback(path):
    whole, chance = path.read_bytes(), random.Random(0)
    with closing(sqlite3.connect(path)) as connection:
        [(header,)] = connection.execute("SELECT header FROM chunks")
    start = whole.index(header)
    filled = [place for place in range(100, len(whole)) if whole[place] and whole[place - 1]]
    places = [*chance.sample(range(start, start + len(header)), 40), *chance.sample(filled, 20)]
    stores = [whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :] for place in places]
    statuses = set()
    for content in [*stores, whole[: len(whole) // 2]]:
        path.write_bytes(content)
        for words in (["table", "m"], ["export", "m", "-o", str(path.with_name("out.json"))]):
            statuses.add(CliRunner().invoke(cli, words, catch_exceptions=False).exit_code)
    assert statuses == {0, 2}

"""Runs in progress, a row per run and per sample, until they are compacted into chunks."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import msgspec

from perfx.core.records import Run, Sample
from perfx.storage import writers
from perfx.storage.database import Database

_decode_run = msgspec.json.Decoder(Run).decode
_decode_sample = msgspec.json.Decoder(Sample).decode


class Journal:
    def __init__(self, database: Database, touch: Callable[[str], int]) -> None:
        """`touch` marks an experiment as changed, and gives its id."""
        self._database, self._touch = database, touch

    def put_runs(self, experiment: str, runs: Iterable[Run]) -> None:
        """Begin runs (status `running`), or give them their final status and details.

        Their samples are not read: those arrive through `add_samples`.
        """
        with self._database.transaction():
            with self._database.explained():
                owner = writers.own_mark(self._database.file)
            key = self._touch(experiment)
            self._database.each(
                "INSERT INTO live_runs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE "
                "SET status = excluded.status, owner = excluded.owner, content = excluded.content",
                ((run.id, key, run.uid, run.status, owner, _without_samples(run)) for run in runs),
            )

    def add_samples(self, samples: Iterable[tuple[str, int, Sample]]) -> None:
        """Store (run id, index, sample). An index that is already there stays as it is."""
        with self._database.transaction():
            self._database.each(
                "INSERT OR IGNORE INTO live_samples SELECT id, ?2, ?3 FROM live_runs WHERE id = ?1",
                ((run, index, msgspec.json.encode(sample)) for run, index, sample in samples),
            )

    def read(self, experiment_id: int) -> list[Run]:
        """A run whose process has died reads as `lost`."""
        with self._database.decoding("a run in progress"):
            return self._read(experiment_id)

    def _read(self, experiment_id: int) -> list[Run]:
        samples = defaultdict(list)
        for run, content in self._database.query(
            "SELECT run, s.content FROM live_runs r JOIN live_samples s ON run = id "
            "WHERE experiment = ? ORDER BY run, position",
            experiment_id,
        ):
            samples[run].append(_decode_sample(content))
        rows = self._database.query(
            "SELECT id, status, owner, content FROM live_runs WHERE experiment = ? ORDER BY rowid",
            experiment_id,
        )
        owners = {owner for _, status, owner, _ in rows if status == "running"}
        dead = {owner for owner in owners if not writers.is_alive(self._database.file, owner)}
        return [
            msgspec.structs.replace(
                _decode_run(content),
                samples=samples[run],
                status="lost" if status == "running" and owner in dead else status,
            )
            for run, status, owner, content in rows
        ]

    def remove(self, runs: Iterable[Run]) -> None:
        self._database.each("DELETE FROM live_runs WHERE id = ?", ((run.id,) for run in runs))


def _without_samples(run: Run) -> bytes:
    return msgspec.json.encode(msgspec.structs.replace(run, samples=[]))

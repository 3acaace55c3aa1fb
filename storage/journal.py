"""Runs in progress, a row per run and per sample, until they are compacted into chunks."""

import os
import socket
from collections import defaultdict
from collections.abc import Callable, Iterable

import msgspec

from perfx.core.records import Run, Sample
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
        owner = _identity(os.getpid())
        with self._database.transaction():
            key = self._touch(experiment)
            self._database.each(
                "INSERT INTO live_runs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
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
        dead = set(filter(_is_dead, {owner for _, status, owner, _ in rows if status == "running"}))
        return [
            msgspec.structs.replace(
                _decode_run(content),
                samples=samples[run],
                status="lost" if status == "running" and owner in dead else status,
            )
            for run, status, owner, content in rows
        ]

    def is_being_written(self) -> bool:
        """Whether a living process on this machine has a run in progress."""
        owners = self._database.query("SELECT DISTINCT owner FROM live_runs WHERE status = 'running'")
        return any(owner == _identity(int(owner.rsplit(" ", 2)[1])) for (owner,) in owners)

    def remove(self, runs: Iterable[Run]) -> None:
        self._database.each("DELETE FROM live_runs WHERE id = ?", ((run.id,) for run in runs))


def _without_samples(run: Run) -> bytes:
    return msgspec.json.encode(msgspec.structs.replace(run, samples=[]))


def _identity(pid: int) -> str:
    """Process ids are reused, so a process is known by its start too, counted from boot."""
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return ""
        return f"{socket.gethostname()} {pid} {process.create_time() - psutil.boot_time():.1f}"
    except psutil.NoSuchProcess:
        return ""


def _is_dead(owner: str) -> bool:
    host, pid, _ = owner.rsplit(" ", 2)
    return host == socket.gethostname() and _identity(int(pid)) != owner

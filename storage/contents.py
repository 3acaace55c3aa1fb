"""Files and recipes by digest, each stored once.

A content is cut into pieces at places that its own bytes decide, so that an edit changes only the pieces that
it touches. Many versions of a large tree, or of one large file, then cost little more than the first.
"""

import zlib
from collections.abc import Iterable, Iterator
from hashlib import sha256

import msgspec
import numpy as np

from perfx.core.errors import PerfxError
from perfx.core.recipe import File, PackedRecipe, Recipe
from perfx.storage.database import Database

_SMALLEST_PIECE, _LARGEST_PIECE = 2**11, 2**16
_CUT_BITS = 12  # One place in 4,096 is a cut.
_SCANNED_BYTES = 2**20
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, as in Fibonacci hashing.


class _StoredRecipe(msgspec.Struct, array_like=True):
    recipe: Recipe
    files: dict[str, tuple[str, bool]]
    """As `PackedRecipe.listing`."""


class Contents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def __contains__(self, digest: str) -> bool:
        return bool(self._database.query("SELECT 1 FROM contents WHERE digest = ?", digest))

    def put(self, content: bytes, digest: str = "") -> str:
        """Returns its digest, which is its SHA-256 unless one is given."""
        digest = digest or sha256(content).hexdigest()
        with self._database.transaction():
            if digest not in self:
                pieces = np.array([self._put_piece(piece) for piece in _pieces(content)], "<u4")
                self._database.query("INSERT INTO contents VALUES (?, ?)", digest, pieces.tobytes())
        return digest

    def get(self, digest: str) -> bytes:
        with self._database.transaction(write=False), self._database.decoding("a recipe or file"):
            rows = self._database.query("SELECT pieces FROM contents WHERE digest = ?", digest)
            if not rows:
                raise PerfxError(f"The store {self._database.path} lacks the content {digest[:12]}.")
            return b"".join(map(self._piece, np.frombuffer(rows[0][0], "<u4").tolist()))

    def put_recipe(self, packed: PackedRecipe) -> None:
        with self._database.transaction():
            if packed.key not in self:
                for file in packed.files.values():
                    self.put(file.content, file.digest)
                self.put(msgspec.msgpack.encode(_StoredRecipe(packed.recipe, packed.listing)), packed.key)

    def recipe(self, key: str) -> PackedRecipe:
        return self.recipes([key])[key]

    def recipes(self, keys: Iterable[str]) -> dict[str, PackedRecipe]:
        """By key. A file that several have is read, and held in memory, once."""
        files: dict[tuple[str, bool], File] = {}
        recipes = {}
        with self._database.transaction(write=False), self._database.decoding("a recipe's file"):
            for key in dict.fromkeys(keys):
                recipe, listing = self.listed_recipe(key)
                for digest, executable in set(listing.values()) - files.keys():
                    files[digest, executable] = File(self.get(digest), executable)
                    if files[digest, executable].digest != digest:
                        raise ValueError("the content is not the one that was stored")
                recipes[key] = PackedRecipe(recipe, {path: files[entry] for path, entry in listing.items()})
        return recipes

    def listed_recipe(self, key: str) -> tuple[Recipe, dict[str, tuple[str, bool]]]:
        """A recipe and its `PackedRecipe.listing`, without reading its files."""
        with self._database.decoding("a recipe"):
            stored = msgspec.msgpack.decode(self.get(key), type=_StoredRecipe)
        return stored.recipe, stored.files

    def keep_only(self, recipes: Iterable[str], others: Iterable[str]) -> None:
        """Remove every content but these recipes, their files and these other digests."""
        with self._database.transaction(), self._database.decoding("a recipe or file"):
            needed = set(others)
            for key in set(recipes):
                needed |= {key, *(digest for digest, _ in self.listed_recipe(key)[1].values())}
            held = self._database.query("SELECT digest, pieces FROM contents")
            kept = np.frombuffer(b"".join(pieces for digest, pieces in held if digest in needed), "<u4")
            unneeded = [digest for digest, _ in held if digest not in needed]
            unused = np.setdiff1d(
                [number for (number,) in self._database.query("SELECT id FROM pieces")], kept
            )
            self._database.each("DELETE FROM contents WHERE digest = ?", zip(unneeded))
            self._database.each("DELETE FROM pieces WHERE id = ?", zip(unused.tolist()))

    def _put_piece(self, piece: bytes) -> int:
        digest = sha256(piece).digest()[:16]
        find = "SELECT id FROM pieces WHERE digest = ?"
        if not self._database.query(find, digest):
            self._database.query("INSERT INTO pieces VALUES (NULL, ?, ?)", digest, zlib.compress(piece, 1))
        return int(self._database.query(find, digest)[0][0])

    def _piece(self, number: int) -> bytes:
        [(packed,)] = self._database.query("SELECT content FROM pieces WHERE id = ?", number)
        return zlib.decompress(packed)


def _pieces(content: bytes) -> Iterator[bytes]:
    start = 0
    for cut in (*_cuts(content), len(content)):
        while cut - start > _LARGEST_PIECE:
            yield content[start : start + _LARGEST_PIECE]
            start += _LARGEST_PIECE
        if cut - start >= _SMALLEST_PIECE or cut == len(content):
            yield content[start:cut]
            start = cut


def _cuts(content: bytes) -> Iterator[int]:
    """The places where a hash of the next 8 bytes has one chosen value."""
    places = len(content) - 7 if len(content) > 2 * _SMALLEST_PIECE else 0
    for start in range(0, places, _SCANNED_BYTES):
        windows = np.ndarray(min(_SCANNED_BYTES, places - start), "<u8", content, start, strides=(1,))
        hashes = windows * _HASH_FACTOR >> np.uint64(64 - _CUT_BITS)
        yield from (start + np.flatnonzero(hashes == 1)).tolist()

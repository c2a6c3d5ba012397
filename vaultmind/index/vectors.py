"""Where vectors are kept and scanned. Needs the `semantic` extra."""

import sqlite3
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

_SCALE = 127 / 0.5  # no part of a sentence's unit vector comes near 0.5
_ROWS_AT_ONCE = 4096


class VectorSet(Protocol):
    """Unit vectors by key. A key is a hash of the text and its place, so a vector under it never goes stale.

    The table `embedded` lists the keys in use. Any other is ignored, and a set must not keep it past a `forget`.
    """

    def add(self, keys: Sequence[int], vectors: Vectors) -> None: ...

    def nearest(self, vector: Vectors, limit: int) -> list[tuple[int, float]]:
        """Keys with their cosine similarity, the nearest first."""


class IndexVectors:
    """A set inside the index, a byte a dimension. A vector is deleted together with its passage."""

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._connection = connection
        self._name = name
        self._keys: list[int] = []
        self._bytes = bytearray()
        self._read_at: int | None = None

    def add(self, keys: Sequence[int], vectors: Vectors) -> None:
        packed = np.clip(np.rint(vectors * _SCALE), -127, 127).astype(np.int8)
        added = [(key, self._name, vector.tobytes()) for key, vector in zip(keys, packed, strict=True)]
        self._connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", added)
        if self._read_at is not None:
            self._keys += keys
            self._bytes += packed.tobytes()

    def nearest(self, vector: Vectors, limit: int) -> list[tuple[int, float]]:
        self._read()
        if not self._keys:
            return []
        packed = np.frombuffer(self._bytes, dtype=np.int8).reshape(len(self._keys), -1)
        parts = range(0, len(packed), _ROWS_AT_ONCE)
        cosines = np.concatenate([packed[at : at + _ROWS_AT_ONCE].astype(np.float32) @ vector for at in parts]) / _SCALE
        return [(self._keys[at], float(cosines[at])) for at in np.argsort(-cosines, kind="stable")[:limit]]

    def _read(self) -> None:
        """Again only when another process has written to the index."""
        version = self._connection.execute("PRAGMA data_version").fetchone()[0]
        if version != self._read_at:
            self._keys, self._bytes = [], bytearray()
            for key, vector in self._connection.execute("SELECT key, vector FROM vectors WHERE name = ?", [self._name]):
                self._keys.append(key)
                self._bytes += vector
            self._read_at = version

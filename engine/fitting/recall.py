"""A slow step's results for single posts, kept in the cache.

With them, a gold file, a seed or another classifier does not send the same posts through an encoder
again. Only arrays and answers are kept, since anything else would need pickle.
"""

import hashlib
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ..answers import Answers
from ..batches import concatenate, take
from ..state import load_state, save_state
from ..store.cache import Cache
from .rows import digest

SLOW = 0.0005
"""Seconds a row, above which reading a result back is far quicker than making it."""
MOST_ROWS = 100_000
_DETAIL = "details."


class Recall:
    def __init__(self, cache: Cache, key: str) -> None:
        self._cache, self._key = cache, key
        parts = [load_state(entry) for entry in cache.starting(f"{key}-")]
        self._rows = sum(len(part["prints"]) for part in parts)
        self._position: dict[int, int] = {}
        if parts:
            prints, self._seconds = (
                np.concatenate([part.pop(name) for part in parts]) for name in ("prints", "seconds")
            )
            self._position = {found: at for at, found in enumerate(prints.tolist())}
            self._value = concatenate([_joined(part) for part in parts])

    def find(self, keys: Sequence[Hashable]) -> tuple[list[Hashable], Any, float]:
        """The keys that are known, their results, and the seconds that those once took."""
        prints = _prints(keys).tolist() if self._position else []
        known = {
            k: self._position[p] for k, p in zip(keys, prints, strict=False) if p in self._position
        }
        if not known:
            return [], None, 0.0
        rows = np.fromiter(known.values(), np.int64)
        return list(known), take(self._value, rows), float(self._seconds[rows].sum())

    def offer(self, keys: Sequence[Hashable], value: Any, seconds: float) -> None:
        if not keys or seconds < SLOW * len(keys) or self._rows >= MOST_ROWS:
            return
        state = _apart(value)
        arrays = (part for part in state.values() if isinstance(part, np.ndarray))
        if state and all(array.dtype.kind in "biuf" for array in arrays):
            prints, each = _prints(keys), np.full(len(keys), seconds / len(keys))

            def write(folder: Path) -> None:
                save_state(folder, prints=prints, seconds=each, **state)

            self._cache.add(f"{self._key}-{digest(prints.tobytes())}", write)
            self._rows += len(keys)


def _prints(keys: Sequence[Hashable]) -> NDArray[np.int64]:
    hashes = (hashlib.blake2b(repr(key).encode(), digest_size=8).digest() for key in keys)
    return np.frombuffer(b"".join(hashes), np.int64)


def _apart(value: Any) -> dict[str, Any]:
    if isinstance(value, Answers):
        fields = attrs.asdict(value, recurse=False)
        details = fields.pop("details")
        return fields | {"details": list(details)} | {_DETAIL + k: v for k, v in details.items()}
    return {"array": value} if isinstance(value, np.ndarray) else {}


def _joined(state: dict[str, Any]) -> Any:
    if "array" in state:
        return state["array"]
    details = {name: state.pop(_DETAIL + name) for name in state.pop("details")}
    return Answers(tuple(state.pop("classes")), details=details, **state)

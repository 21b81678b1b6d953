"""Scoring any number of posts in bounded memory: in batches, on all cores when there are many."""

import io
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import polars as pl
from attrs import define, evolve

from ..fitting.workbench import Workbench
from ..progress import progress
from .crews import Cores, Crew
from .scorer import Scorer

BATCH_ROWS = 20_000
LOCAL_BATCHES = 10
"""Below this many, starting workers would cost more than it saves."""
REMEMBERED_BATCHES = 3


class Scored(NamedTuple):
    rows: int
    tables: list[bytes]
    """The posts and their aspects, as Parquet."""
    seconds: dict[str, float]


@define
class Shift:
    """Scores batches, forgetting its results now and then."""

    scorer: Scorer
    bench: Workbench | None = None
    done: int = 0

    def __call__(self, batch: pl.DataFrame) -> Scored:
        self.bench = self.bench or Workbench()
        if self.done and self.done % REMEMBERED_BATCHES == 0:
            self.bench.forget()
        self.done += 1
        tables = []
        for table in self.scorer.score(batch, self.bench):
            table.write_parquet(buffer := io.BytesIO(), compression="lz4")
            tables.append(buffer.getvalue())
        return Scored(len(batch), tables, self.scorer.take_seconds(self.bench))


def score_all(
    batches: Iterable[pl.DataFrame],
    total: int | None,
    shift: Shift,
    folder: Path,
    cluster: Crew | None = None,
) -> tuple[pl.LazyFrame, pl.LazyFrame, dict[str, float]]:
    """The posts and their aspects, staged in `folder`, and the seconds that each step took."""
    folder.mkdir()
    pieces = (
        batch.slice(start, BATCH_ROWS)
        for batch in batches
        for start in range(0, max(len(batch), 1), BATCH_ROWS)
    )
    seconds: dict[str, float] = {}
    with progress("Scoring", total) as advance:
        for number, (rows, tables, spent) in enumerate(_scored(pieces, shift, cluster)):
            for name, table in zip(("posts", "aspects"), tables, strict=True):
                (folder / f"{name}-{number:08}").write_bytes(table)
            advance(rows)
            seconds |= {step: seconds.get(step, 0) + more for step, more in spent.items()}
    return _staged(folder, "posts"), _staged(folder, "aspects"), seconds


def _staged(folder: Path, table: str) -> pl.LazyFrame:
    parts = [pl.scan_parquet(file, glob=False) for file in sorted(folder.glob(f"{table}-*"))]
    return pl.concat(parts, how="vertical_relaxed", parallel=False)


def _scored(pieces: Iterator[pl.DataFrame], shift: Shift, crew: Crew | None) -> Iterator[Scored]:
    scorer = shift.scorer
    if crew:
        scorer = evolve(scorer, cache=None)  # It is on this machine.
    else:
        ahead = list(islice(pieces, LOCAL_BATCHES))
        many, pieces = len(ahead) == LOCAL_BATCHES, chain(ahead[1:], pieces)
        # The first batch loads the models, which shows whether they sit on an accelerator.
        yield from map(shift, ahead[:1])
        del ahead
        crew = Cores()
        if not many or _on_accelerator() or crew.size == 1:
            yield from map(shift, pieces)
            return
    if shift.bench:
        shift.bench.forget()
    with crew.hired(Shift(scorer), scorer.steps()) as mapper:
        yield from mapper(pieces)


def _on_accelerator() -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and torch.accelerator.is_available())

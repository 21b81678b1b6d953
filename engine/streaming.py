"""Scoring any number of posts in bounded memory: batch by batch, on all cores when there are many."""

import os
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from .progress import progress
from .registry import FILE_MODULES
from .scoring import Scorer
from .workbench import Workbench

BATCH_ROWS = 20_000
LOCAL_BATCHES = 5
"""Up to here, starting workers would cost more than it saves. A workbench lives this long too."""
_THREADS = ("OMP", "MKL", "OPENBLAS", "RAYON")


class Shift:
    """Scores batches into numbered files, forgetting its results now and then."""

    def __init__(self, scorer: Scorer, folder: Path, bench: Workbench) -> None:
        self.scorer, self.folder, self.bench, self.done = scorer, folder, bench, 0

    def __call__(self, number: int, batch: pl.DataFrame) -> tuple[int, dict[str, float]]:
        if self.done and self.done % LOCAL_BATCHES == 0:
            self.bench.forget()
        self.done += 1
        posts, aspects = self.scorer.score(batch, self.bench)
        posts.write_parquet(self.folder / f"posts-{number:08}", compression="lz4")
        aspects.write_parquet(self.folder / f"aspects-{number:08}", compression="lz4")
        return len(batch), self.bench.take_seconds()


def score_all(
    batches: Iterable[pl.DataFrame],
    total: int | None,
    scorer: Scorer,
    bench: Workbench,
    folder: Path,
) -> tuple[pl.LazyFrame, pl.LazyFrame, dict[str, float]]:
    """The posts and their aspects, staged in `folder`, and the seconds that each step took."""
    folder.mkdir()
    pieces = (piece for batch in batches for piece in batch.iter_slices(BATCH_ROWS))
    seconds: dict[str, float] = {}
    with progress("Scoring", total) as advance:
        for rows, spent in _scored(enumerate(pieces), Shift(scorer, folder, bench)):
            advance(rows)
            seconds |= {step: seconds.get(step, 0) + more for step, more in spent.items()}
    return _staged(folder, "posts"), _staged(folder, "aspects"), seconds


def _staged(folder: Path, table: str) -> pl.LazyFrame:
    parts = [pl.scan_parquet(file, glob=False) for file in sorted(folder.glob(f"{table}-*"))]
    return pl.concat(parts, how="vertical_relaxed", parallel=False)


def _scored(
    pieces: Iterator[tuple[int, pl.DataFrame]], shift: Shift
) -> Iterator[tuple[int, dict[str, float]]]:
    ahead = list(islice(pieces, 2 * LOCAL_BATCHES))
    local = len(ahead) < 2 * LOCAL_BATCHES
    pieces = chain(ahead[1:], pieces)
    # The first batch loads the models, which shows whether they sit on an accelerator.
    yield from (shift(*piece) for piece in ahead[:1])
    del ahead
    workers = 1 if local or _on_accelerator() else _cores()
    if workers == 1:
        yield from (shift(*piece) for piece in pieces)
        return
    shift.bench.forget()
    with _pool(workers, shift) as pool:
        try:
            waiting: deque[Any] = deque()
            for piece in pieces:
                waiting.append(pool.submit(_work, *piece))
                if len(waiting) > workers + 1:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)
        finally:
            pool.shutdown(kill_workers=True)


def _cores() -> int:
    import loky

    return int(loky.cpu_count(only_physical_cores=True))


def _on_accelerator() -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and torch.accelerator.is_available())


def _pool(workers: int, shift: Shift) -> Any:
    import cloudpickle
    import loky

    for name, module in list(sys.modules.items()):
        if name.startswith(FILE_MODULES):
            cloudpickle.register_pickle_by_value(module)
    threads = {f"{library}_NUM_THREADS": "1" for library in _THREADS} | {"POLARS_MAX_THREADS": "1"}
    task = cloudpickle.dumps((shift.scorer, shift.folder))
    return loky.ProcessPoolExecutor(
        workers, initializer=_start, initargs=(task, os.getpid()), env=threads
    )


_shift: Shift


def _start(task: bytes, parent: int) -> None:
    import threading

    import cloudpickle

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    global _shift
    threading.Thread(target=follow_parent, daemon=True).start()
    sys.stderr = open(os.devnull, "w")  # noqa: SIM115, PTH123 - the parent shows the progress
    scorer, folder = cloudpickle.loads(task)
    _shift = Shift(scorer, folder, Workbench())


def _work(number: int, batch: pl.DataFrame) -> tuple[int, dict[str, float]]:
    return _shift(number, batch)

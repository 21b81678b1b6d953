"""A run's folder: whole or absent, and never in the place of anything else."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from ..errors import EngineError

MANIFEST = Path("model", "manifest.json")
PRODUCT = "opinion-engine"
OWN_FILES = (
    "report.html",
    "posts.parquet",
    "aspects.parquet",
    "held-out.parquet",
    "tables",
    "metrics.json",
    "pipeline.yaml",
    "model",
)


def is_run(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / MANIFEST).read_bytes())["product"] == PRODUCT)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _beside(folder: Path, role: str) -> Path:
    return folder.with_name(f".{folder.name}.{role}")


def recover(folder: Path) -> None:
    """Put back a run that was moved aside by a process killed before it moved the new one in."""
    if not folder.exists() and is_run(previous := _beside(folder.resolve(), "previous")):
        previous.rename(folder)


@contextmanager
def new_run(folder: Path) -> Iterator[tuple[Path, Path]]:
    """An empty folder that takes the place of `folder` on success, and one for scratch files."""
    folder = folder.resolve()
    if Path.cwd().is_relative_to(folder):
        raise EngineError(f"a run needs a folder of its own, and you are in {folder}; choose --out")
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(_beside(folder, "lock"), timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise EngineError(f"another run is writing {folder}; wait, or choose --out") from None
    work, previous = _beside(folder, "partial"), _beside(folder, "previous")
    try:
        recover(folder)
        _refuse_other(folder)
        for leftover in (work, previous):
            shutil.rmtree(leftover, ignore_errors=True)
        (work / "run").mkdir(parents=True)
        yield work / "run", work
        _refuse_other(folder)
        if folder.exists():
            # What the user has put beside the run's own files, such as labels, stays.
            ignored = {str(folder): OWN_FILES}
            shutil.copytree(
                folder, work / "run", True, lambda at, _: ignored.get(at, ()), dirs_exist_ok=True
            )
            folder.rename(previous)
        (work / "run").rename(folder)
        shutil.rmtree(previous, ignore_errors=True)
    finally:
        recover(folder)
        shutil.rmtree(work, ignore_errors=True)
        lock.release()


def _refuse_other(folder: Path) -> None:
    if folder.exists() and not is_run(folder) and (folder.is_file() or any(folder.iterdir())):
        raise EngineError(f"{folder} exists and is not a run's folder; choose another with --out")

"""Results kept between runs. An entry is a folder, written atomically and checked when read."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import attrs
import platformdirs
from attrs import frozen

from ..planning.options import option_types
from ..plugin_files import FILE_MODULES
from ..stages import Stage

MAX_BYTES = 20 * 2**30
_IN_USE_SECONDS = 24 * 3600
_CHECKSUMS = "checksums.json"


def cache_root() -> Path:
    base = os.environ.get("ENGINE_CACHE") or platformdirs.user_cache_dir("opinion-engine")
    return Path(base).absolute()


@frozen
class Cache:
    folder: Path

    @classmethod
    def of_user(cls) -> "Cache":
        return cls(cache_root() / "step-results")

    def find(self, key: str) -> Path | None:
        entry = self.folder / key
        try:
            if json.loads((entry / _CHECKSUMS).read_bytes()) == _checksums(entry):
                entry.touch()
                return entry
        except (OSError, ValueError):
            pass
        shutil.rmtree(entry, ignore_errors=True)
        return None

    def add(self, key: str, write: Callable[[Path], object]) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        entry = self.folder / key
        with tempfile.TemporaryDirectory(dir=self.folder, prefix="partial-") as scratch:
            (partial := Path(scratch, "entry")).mkdir()
            write(partial)
            (partial / _CHECKSUMS).write_text(json.dumps(_checksums(partial)))
            try:
                partial.rename(entry)
            except OSError:
                if not entry.is_dir():  # Otherwise another run has just added the same.
                    raise
        return entry

    def starting(self, prefix: str) -> list[Path]:
        """The entries whose keys begin so."""
        found = (self.find(entry.name) for entry in sorted(self.folder.glob(f"{prefix}*")))
        return [entry for entry in found if entry]

    def entry(self, key: str, write: Callable[[Path], object]) -> Path:
        return self.find(key) or self.add(key, write)

    def sizes(self) -> dict[Path, int]:
        """Each entry's bytes, the most recently used first."""
        entries = sorted(self.folder.glob("*"), key=os.path.getmtime, reverse=True)
        return {entry: sum(file.stat().st_size for file in _files(entry)) for entry in entries}

    def trim(self) -> None:
        """Drop the oldest entries past the size limit, but none that a run may be using."""
        total = 0
        try:
            for entry, size in self.sizes().items():
                total += size
                if total > MAX_BYTES and time.time() - entry.stat().st_mtime > _IN_USE_SECONDS:
                    shutil.rmtree(entry)
        except FileNotFoundError:
            pass  # Another run is at work here, and will trim when it ends.

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _files(path: Path) -> list[Path]:
    return [path] if path.is_file() else sorted(file for file in path.rglob("*") if file.is_file())


def _checksums(entry: Path) -> dict[str, str]:
    sums = {}
    for file in _files(entry):
        if file != entry / _CHECKSUMS:
            with file.open("rb") as stream:
                name = file.relative_to(entry).as_posix()
                sums[name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return sums


def stage_version(stage: Stage) -> tuple[object, ...]:
    """A stage's code and options, and the state of the files that its options name."""
    stats = [(str(file), file.stat()) for path in _named_paths(stage) for file in _files(path)]
    files = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
    packages = sorted({base.__module__.partition(".")[0] for base in type(stage).__mro__[:-1]})
    return [_code_version(package) for package in packages], installed(), repr(stage), files


def _named_paths(value: object) -> Iterator[Path]:
    if attrs.has(type(value)):
        value = tuple(getattr(value, name) for name in option_types(type(value)))
    if isinstance(value, tuple):
        for item in value:
            yield from _named_paths(item)
    elif isinstance(value, Path):
        yield value
    elif isinstance(value, str) and os.path.isfile(Path(value, "config.json")):  # noqa: PTH113
        yield Path(value)  # A model's folder, given where a model's name can stand.


def _code_version(package: str) -> str:
    from_file = package.startswith(FILE_MODULES)
    return str(sys.modules[package].__version__) if from_file else _package_digest(package)


@cache
def _package_digest(package: str) -> str:
    module = sys.modules[package]
    sources = hashlib.sha256()
    for root in getattr(module, "__path__", None) or filter(
        None, [getattr(module, "__file__", "")]
    ):
        for file in _files(Path(root)):
            if "__pycache__" not in file.parts:
                sources.update(file.read_bytes())
    return sources.hexdigest()


@cache
def installed() -> dict[str, str]:
    """The version of Python and of each installed package."""
    # Folder names hold the versions, and are far quicker to list than the metadata is to parse.
    found = (path for folder in reversed(sys.path) for path in Path(folder).glob("*.dist-info"))
    pairs = (path.name.removesuffix(".dist-info").partition("-") for path in found)
    versions = {name.lower(): version for name, _, version in pairs}
    return {"python": sys.version.split()[0], **dict(sorted(versions.items()))}

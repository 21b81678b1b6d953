"""From paths and globs to streams of bytes and text, through any compression."""

import glob
import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, cast

from attrs import frozen
from bs4.dammit import EncodingDetector, UnicodeDammit

from ..errors import EngineError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZIP = b"PK\x03\x04"
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, zstd.ZstdError, RuntimeError)
_POST_ENDINGS = {
    ".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet", ".gz", ".zst"
}  # fmt: skip


@frozen
class File:
    """A file, or a member of a zip archive, that can be read any number of times."""

    name: str
    _raw: Callable[[], AbstractContextManager[IO[bytes]]]

    @property
    def ending(self) -> str:
        return Path(self.name.lower().removesuffix(".gz").removesuffix(".zst")).suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Its bytes, decompressed."""
        try:
            with self._raw() as raw:
                magic = raw.read(4)
                raw.seek(0)
                if magic.startswith(b"\x1f\x8b"):
                    yield cast(IO[bytes], gzip.GzipFile(fileobj=raw))
                elif magic == b"\x28\xb5\x2f\xfd":
                    # Reddit's dumps are packed with a window far above zstd's default limit.
                    window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
                    yield cast(IO[bytes], zstd.ZstdFile(raw, options=window))
                else:
                    yield raw
        except _DAMAGE as error:
            raise EngineError(f"{self.name} cannot be read: {error}") from None

    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(4)

    @contextmanager
    def text(self) -> Iterator["Text"]:
        _, marked = EncodingDetector.strip_byte_order_mark(self.start())
        with self.open() as stream:
            yield Text(stream, marked)


class Text:
    """A stream's text, decoded a piece at a time: joined files may mix their encodings."""

    def __init__(self, stream: IO[bytes], marked: str | None) -> None:
        self._wide = marked not in (None, "utf-8")
        # Latin-1 only carries the bytes through Python's line splitting.
        encoding = marked if self._wide else "latin-1"
        self._stream = io.TextIOWrapper(stream, encoding, errors="replace", newline="")
        if marked:
            self._stream.read(1 if self._wide else 3)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(
            map(self._lines, iter(lambda: self._stream.readlines(32_000), []))
        )

    def read(self, size: int) -> str:
        piece = [self._stream.read(size)]
        while piece[-1][-1:] > "\x7f":  # Never stop inside a character.
            piece.append(self._stream.read(1))
        return self._decode("".join(piece))

    def _lines(self, lines: list[str]) -> Iterable[str]:
        if self._wide:
            return lines
        block = _decoded("".join(lines))
        if block.original_encoding == "utf-8":
            return io.StringIO(block.unicode_markup, newline="")
        return map(self._decode, lines)  # Or one stray byte would garble its neighbours.

    def _decode(self, piece: str) -> str:
        return piece if self._wide or piece.isascii() else _decoded(piece).unicode_markup or ""


def _decoded(piece: str) -> UnicodeDammit:
    return UnicodeDammit(piece.encode("latin-1"), ["utf-8", "windows-1252", "latin-1"])


def find_files(paths: Sequence[Path]) -> list[File]:
    """Each file once, in the order given; a glob's matches and a zip's members by name."""
    return [file for path in find_paths(paths) for file in _members(path)]


def find_paths(paths: Sequence[Path]) -> list[Path]:
    found: dict[Path, Path] = {}
    for path in paths:
        if path.is_dir():
            raise EngineError(f"{path} is a folder; name its files, such as {path / '*.csv'}")
        for match in [path] if path.exists() else _matches(path):
            found.setdefault(match.resolve(), match)
    return list(found.values())


def _matches(pattern: Path) -> list[Path]:
    # Brackets in the name of a folder that exists are no pattern.
    root = next(parent for parent in pattern.absolute().parents if parent.is_dir())
    rest = str(pattern.absolute().relative_to(root))
    names = sorted(glob.glob(rest, root_dir=root, recursive=True))  # noqa: PTH207
    if matches := [root / name for name in names if (root / name).is_file()]:
        return matches
    raise EngineError(f"there is no file {pattern}; check the path")


def _members(path: Path) -> list[File]:
    whole = File(path.name, lambda: path.open("rb"))
    if whole.start() != _ZIP:
        return [whole]
    with whole.open() as stream:
        names = zipfile.ZipFile(stream).namelist()
    if "[Content_Types].xml" in names or "mimetype" in names:  # A spreadsheet is a zip too.
        return [whole]
    members = [
        member
        for member in map(PurePosixPath, sorted(names))
        if member.suffix.lower() in _POST_ENDINGS
        and not member.name.lower().startswith((".", "readme", "license", "licence"))
    ]
    if not members:
        raise EngineError(f"{path.name} holds no CSV, JSON, text, xlsx or Parquet file")
    return [File(f"{path.name}/{m.name}", partial(_unzip, path, str(m))) for m in members]


@contextmanager
def _unzip(path: Path, member: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
        yield stream

"""Writing a table of answers in the format that a file's ending names."""

import tempfile
from pathlib import Path

import polars as pl

from .errors import EngineError

ENDINGS = (".parquet", ".csv", ".jsonl")


def check_ending(file: Path) -> None:
    if file.suffix.lower() not in ENDINGS:
        raise EngineError(f"{file} must end in one of {', '.join(ENDINGS)}")


def export(table: pl.LazyFrame, file: Path) -> None:
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".engine-") as scratch:
        partial = Path(scratch, "table")
        match file.suffix.lower():
            case ".parquet":
                table.sink_parquet(partial)
            case ".jsonl":
                table.sink_ndjson(partial)
            case _:
                table.sink_csv(partial)
        partial.replace(file)

"""Parquet files in DuckDB, which groups and sums them in bounded memory."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl
from attrs import frozen

MEMORY = "768MB"
THREADS = 4
"""Each thread needs memory of its own that cannot be spilled."""


@contextmanager
def connect(folder: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database that spills beside the run, since the system's temporary folder may be memory."""
    with TemporaryDirectory(dir=folder) as spill:
        settings = {
            "memory_limit": MEMORY,
            "threads": min(THREADS, pl.thread_pool_size()),
            "temp_directory": spill,
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        with duckdb.connect(config=settings) as connection:  # type: ignore[arg-type]
            connection.execute("set enable_progress_bar = false")
            yield connection


def literal(text: str) -> str:
    return "('" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "')"


@frozen
class Parquet:
    """A file as SQL: `from {file.sql}`, with `file[name]` for a column.

    Columns go by position, because DuckDB would take a user's `Date` for the run's `date`.
    """

    path: Path
    alias: str
    schema: dict[str, pl.DataType]

    @classmethod
    def open(cls, path: Path, alias: str) -> "Parquet":
        with path.open("rb") as file:
            return cls(path, alias, dict(pl.read_parquet_schema(file)))

    @property
    def sql(self) -> str:
        path = literal(glob.escape(str(self.path)))
        columns = ", ".join(f"c{number}" for number in range(len(self.schema)))
        return f"read_parquet({path}, hive_partitioning = false) as {self.alias}({columns})"

    def __contains__(self, name: str) -> bool:
        return name in self.schema

    def __getitem__(self, name: str) -> str:
        """The column, or null if the file has none of that name."""
        return f"{self.alias}.c{list(self.schema).index(name)}" if name in self else "null"


def has_label(column: str, label: str, multi: bool) -> str:
    """SQL for whether a column of answers holds a label."""
    if multi:
        return f"list_contains({column}::varchar[], {literal(label)})"
    return f"({column}::varchar = {literal(label)})"

"""Writing a table of answers in the format that a file's ending names."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import polars.selectors as cs

from ..errors import EngineError
from ..report.privacy import spreadsheet_cell

ENDINGS = (".parquet", ".csv", ".jsonl")


def check_ending(file: Path) -> None:
    if file.suffix.lower() not in ENDINGS:
        raise EngineError(f"{file} must end in one of {', '.join(ENDINGS)}")


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """A path to write to, which takes the file's place only when it is whole."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".engine-") as scratch:
        yield (partial := Path(scratch, "table"))
        partial.replace(file)


def export(table: pl.LazyFrame, file: Path) -> None:
    with replacing(file) as partial:
        match file.suffix.lower():
            case ".parquet":
                table.sink_parquet(partial)
            case ".jsonl":
                table.sink_ndjson(partial)
            case _:
                as_cells(table).sink_csv(partial)


def as_cells(table: pl.LazyFrame) -> pl.LazyFrame:
    """Every column flat, and no text that a spreadsheet would run as a formula."""
    table = table.with_columns(
        cs.by_dtype(pl.List(pl.String)).list.join(", "),
        cs.by_dtype(pl.Categorical, pl.Binary).cast(pl.String, strict=False),
    )
    table = table.with_columns(
        pl.struct(value=name)
        .struct.json_encode()
        .str.slice(len('{"value":'))
        .str.head(-1)
        .alias(name)
        for name, dtype in table.collect_schema().items()
        if dtype.is_nested()
    )
    # A plain number such as -3.5 is no formula, and must stay a number.
    formula = cs.string().str.contains(r"^\s*[=+@-]") & ~cs.string().str.contains(r"^[+-][\d.]+$")
    quoted = pl.when(formula).then(cs.string().str.replace("^", "'")).otherwise(cs.string())
    return table.with_columns(quoted).rename(spreadsheet_cell)

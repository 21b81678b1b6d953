"""`engine sample`: posts drawn at random for people to label, without the model's answers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from .errors import EngineError
from .export import as_cells, replacing
from .progress import say

LONGEST_CELL = 32_000
"""Spreadsheets hold little more."""


def draw_sample(
    run: Path, size: int, out: Path, aspects: bool, labels: Sequence[str], seed: int
) -> int:
    """Returns how many rows were drawn."""
    if out.suffix.lower() not in (".csv", ".xlsx"):
        raise EngineError(f"{out} must end in .csv or .xlsx")
    if out.exists():
        raise EngineError(f"{out} exists and may hold labels; choose another name, or remove it")
    if size < 1 or seed < 0 or len(set(labels) - {""}) < 2:
        raise EngineError("a sample needs at least one row, two labels, and a seed of 0 or more")
    # Unanswered posts are drawn too, since a model that learns the labels will answer them.
    posts = pl.scan_parquet(run / "posts.parquet", glob=False).drop_nulls("repaired")
    frame, columns = posts, ["row", "text"]
    if aspects:
        found = pl.scan_parquet(run / "aspects.parquet", glob=False).select("row", "aspect")
        frame = found.join(posts.select("row"), "row", "semi", maintain_order="left")
        columns.append("aspect")
    total = frame.select(pl.len()).collect().item()
    if not total:
        raise EngineError(f"{run} has no {'aspect' if aspects else 'readable post'} to draw")
    if size > total:
        say(f"The run has only {total:,} rows to draw, so the sample is all of them.")
    # They stay in the order drawn, so that any first part of the sheet is a random sample too.
    order = np.random.default_rng(seed).choice(total, min(size, total), replace=False)
    drawn = (
        pl.LazyFrame({"at": order})
        .join(
            frame.select("row", *columns[2:]).with_row_index("at").cast({"at": pl.Int64}),
            "at",
            maintain_order="left",
        )
        .collect()
    )
    texts = posts.filter(pl.col("row").is_in(drawn["row"].implode()))
    sheet = drawn.lazy().join(
        texts.select("row", text=pl.col("repaired").str.head(LONGEST_CELL)),
        "row",
        maintain_order="left",
    )
    sheet = sheet.select(*columns, label=pl.lit(None, pl.String))
    with replacing(out) as partial:
        if out.suffix.lower() == ".csv":
            # Excel reads UTF-8 only after its mark.
            as_cells(sheet).sink_csv(partial, include_bom=True)
        else:
            _write_workbook(sheet.collect(), labels, partial)
    return len(order)


def _write_workbook(table: pl.DataFrame, labels: Sequence[str], file: Path) -> None:
    import xlsxwriter

    plain = {"strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(file, plain) as book:
        sheet, choices = book.add_worksheet("sample"), book.add_worksheet("choices")
        last = table.width - 1
        sheet.set_column(1, 1, 100, book.add_format({"text_wrap": True, "valign": "top"}))
        sheet.set_column(2, last, 22)
        sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
        for at, (row, *texts, _) in enumerate(table.iter_rows(), 1):
            sheet.write_number(at, 0, row)
            for column, text in enumerate(texts, 1):
                sheet.write_string(at, column, text)
        sheet.freeze_panes(1, 0)
        for at, label in enumerate(labels):
            choices.write_string(at, 0, label)
        choices.hide()
        source = f"=choices!$A$1:$A${len(labels)}"
        sheet.data_validation(1, last, len(table), last, {"validate": "list", "source": source})

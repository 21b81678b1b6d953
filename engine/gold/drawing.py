"""`engine sample`: posts drawn at random for people to label, without the model's answers."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ..answers import SENTIMENTS, in_order
from ..errors import EngineError
from ..facts import SourceFacts
from ..progress import say
from ..store.export import as_cells, replacing
from .sheet import CHOICES, NONE, SKIPS, as_labels

LONGEST_CELL = 32_000
"""Spreadsheets hold little more."""


class Form(NamedTuple):
    """What a sheet asks of those who fill it in."""

    labels: Sequence[str]
    multi: bool
    """Whether a post may have several labels, each in a column of its own."""


def choose_form(labels: Sequence[str], answers: Sequence[Form], studied: SourceFacts) -> Form:
    """The labels that were asked for, else those of the run's gold file or its last answers."""
    if labels:
        if skips := [label for label in as_labels(labels, {}) if label in (None, *SKIPS)]:
            raise EngineError(
                f"a label cannot be {skips[0] or 'empty or N/A'}: that means no label"
            )
        return Form(labels, False)
    form = answers[-1] if answers else Form(SENTIMENTS, False)
    if not studied.gold_file:
        return form
    others = form.labels if _asks(form, studied) else ()
    return Form(in_order([*others, *studied.classes]), studied.multi)


def draw_sample(
    run: Path, studied: SourceFacts, out: Path, size: int, aspects: bool, form: Form, seed: int
) -> int:
    """Returns how many rows were drawn. Above them stand those of the run's own sample."""
    if out.suffix.lower() not in (".csv", ".xlsx"):
        raise EngineError(f"{out} must end in .csv or .xlsx")
    if out.exists():
        raise EngineError(f"{out} exists and may hold labels; choose another name, or remove it")
    if size < 1 or seed < 0 or len(set(form.labels) - {""}) < 2:
        raise EngineError(
            "a sample needs at least one row, two labels, and a seed of 0 or more; see --labels"
        )
    # Unanswered posts are drawn too, since a model that learns the labels will answer them.
    posts = pl.scan_parquet(run / "posts.parquet", glob=False).drop_nulls("repaired")
    found = pl.scan_parquet(run / "aspects.parquet", glob=False)
    of_aspects = found.select("row", "group", "aspect", "gold")
    whole = posts.select("row", "group", pl.lit(None, pl.String).alias("aspect"), "gold")
    if "aspect" in studied.columns:  # Each row of the data is already about one aspect.
        whole = whole.update(of_aspects.select("row", "aspect"), on="row", maintain_order="left")
        of_aspects, aspects = of_aspects.clear(), False
    done = pl.concat([whole, of_aspects], how="vertical_relaxed").drop_nulls("gold").collect()
    kept = f"The {len(done):,} labels that the run took from {studied.gold_file} are"
    if not studied.gold_file:
        done = done.clear()
    elif studied.random_gold and _asks(form, studied):
        say(f"{kept} in the sheet, above the new rows.")
    else:
        why = "answer another question" if studied.random_gold else "cannot correct its shares"
        say(f"{kept} not in the sheet, since they {why}.")
        done = done.clear()
    drawn = _draw(of_aspects if aspects else whole, done, size, seed)
    if drawn.is_empty():
        raise EngineError(f"{run} has no unlabelled {'aspect' if aspects else 'post'} to draw")
    if len(drawn) < size:
        say(f"Only {len(drawn):,} distinct ones are left to draw, so the sheet has them all.")
    rows = pl.concat([done, drawn], how="diagonal_relaxed")
    texts = posts.filter(pl.col("row").is_in(rows["row"].implode()))
    texts = texts.select("row", text=pl.col("repaired").str.head(LONGEST_CELL))
    sheet = rows.join(texts.collect(), "row", maintain_order="left")
    asked = ["row", "text", *(["aspect"] if rows["aspect"].count() else [])]
    sheet = sheet.select(*asked, *_answers(form, bool(len(done))))
    with replacing(out) as partial:
        if out.suffix.lower() == ".csv":
            # Excel reads UTF-8 only after its mark.
            as_cells(sheet.lazy()).sink_csv(partial, include_bom=True)
        else:
            _write_workbook(sheet, len(asked), ["1", "0"] if form.multi else form.labels, partial)
    return len(drawn)


def _asks(form: Form, studied: SourceFacts) -> bool:
    """Whether the run's gold labels answer the sheet's question."""
    shared = set(as_labels(form.labels, {})) & set(studied.classes)
    return form.multi == studied.multi and len(shared) >= min(len(studied.classes), 2)


def _draw(rows: pl.LazyFrame, done: pl.DataFrame, size: int, seed: int) -> pl.DataFrame:
    """Rows at random, passing over the copies of those that were drawn or labelled before.

    They stay in the order drawn, so that any first part of the sheet is a random sample too.
    """
    text = [pl.col("group"), pl.col("aspect").str.to_lowercase()]
    # A stream of its own, since the file itself may have been ordered or made with the same seed.
    lots = np.random.default_rng([seed, *b"sample"]).random(rows.select(pl.len()).collect().item())
    left = rows.drop("gold").with_columns(lot=lots)
    left = left.join(done.lazy(), text, "anti", nulls_equal=True)
    first = left.filter(pl.col("lot") == pl.col("lot").min().over(text))
    return first.sort("lot").head(size).drop("lot").collect()


def _answers(form: Form, filled: bool) -> list[pl.Expr]:
    gold = pl.col("gold")
    if not filled:
        names = [*form.labels, NONE] if form.multi else ["label"]
        return [pl.lit(None, pl.String).alias(name) for name in names]
    if not form.multi:
        return [gold.alias("label")]
    ticks = {label: gold.list.contains(label.lower()) for label in form.labels}
    ticks[NONE] = gold.list.len() == 0
    return [pl.when(tick).then(pl.lit("1")).alias(name) for name, tick in ticks.items()]


def _write_workbook(table: pl.DataFrame, first: int, labels: Sequence[str], file: Path) -> None:
    """The columns from `first` on get a drop-down of `labels`."""
    import xlsxwriter

    plain = {"strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(file, plain) as book:
        sheet, choices = book.add_worksheet("sample"), book.add_worksheet(CHOICES)
        last = table.width - 1
        sheet.set_column(1, 1, 100, book.add_format({"text_wrap": True, "valign": "top"}))
        sheet.set_column(2, last, 22)
        sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
        for at, (row, *texts) in enumerate(table.iter_rows(), 1):
            sheet.write_number(at, 0, row)
            for column, text in enumerate(texts, 1):
                if text is not None:
                    sheet.write_string(at, column, text)
        sheet.freeze_panes(1, 0)
        for at, label in enumerate(labels):
            choices.write_string(at, 0, label)
        choices.hide()
        source = f"={CHOICES}!$A$1:$A${len(labels)}"
        sheet.data_validation(1, first, len(table), last, {"validate": "list", "source": source})

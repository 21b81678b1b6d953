"""Gold labels and split names: spellings unite, and codes are never guessed to be sentiments."""

from collections.abc import Mapping, Sequence

import polars as pl

from ..errors import EngineError
from .tables import present

MOST_CLASSES = 1_000
EMOTIONS = {
    "anger", "anticipation", "disgust", "fear", "joy", "love", "optimism", "pessimism", "sadness",
    "surprise", "trust", "happiness", "admiration", "amusement", "annoyance", "approval", "caring",
    "confusion", "curiosity", "desire", "disappointment", "disapproval", "embarrassment",
    "excitement", "gratitude", "grief", "nervousness", "pride", "realization", "relief", "remorse",
    "neutral",
}  # fmt: skip

_SHORT = {"neg": "negative", "neu": "neutral", "neut": "neutral", "pos": "positive"}
_FLAGS = dict.fromkeys(["1", "true", "yes", "y", "t", "x", "✓", "✔"], True) | dict.fromkeys(
    ["0", "false", "no", "n", "f"], False
)
_SPLITS = {
    spelling: split
    for split, spellings in {
        "train": "train training trn",
        "validation": "validation valid validate val dev devel development",
        "test": "test testing tst holdout heldout",
    }.items()
    for spelling in spellings.split()
}


def spelling(column: pl.Series) -> pl.Series:
    """Lower case, single spaces, and `4` for `4.0`."""
    cells = present(column).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    return cells.str.replace(r"^\+?(-?\d+)(?:[.,]0+)?$", "${1}")


def split_names(column: pl.Series) -> pl.Series:
    cells = spelling(column).str.replace_all(r"[\W_]|set$", "")
    return cells.replace_strict(_SPLITS, default=None, return_dtype=pl.String)


def read_flags(column: pl.Series) -> pl.Series:
    """Null where a cell is neither a yes nor a no."""
    return spelling(column).replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)


def holds_flags(column: pl.Series) -> bool:
    return read_flags(column).count() == present(column).count()


def holds_lists(column: pl.Series) -> bool:
    cells = present(column).drop_nulls()
    return len(cells) > 0 and cells.str.contains(r"^\[.*\]$").all()


def holds_labels(values: pl.Series) -> bool:
    """Not scores, nested records, or something different on most rows."""
    names = spelling(values)
    if names.str.contains(r"^-?\d*[.,]\d+$|^\[?\{|^sentiment\(").any():
        return False
    return holds_lists(values) or names.n_unique() <= max(50, len(names) // 4)


def gold_labels(
    columns: Sequence[pl.Series],
    codes: Mapping[str, str],
    *,
    multi: bool,
    lists: bool = False,
    option: str = "label",
) -> pl.Series:
    """One name a row, or a list of names from 0/1 columns or from a column of lists."""
    keys, values = (_united(pl.Series(list(x), dtype=pl.String)) for x in (codes, codes.values()))
    meanings = dict(zip(keys, values, strict=True))

    def names(cells: pl.Series) -> pl.Series:
        return _united(cells).replace(meanings) if meanings else _united(cells)

    if not multi:
        return names(columns[0])
    if lists:
        items = present(columns[0]).str.extract_all(r"""[^\[\],'"\s][^\[\],'"]*""")
        found = items.explode().drop_nulls().unique()
        renaming = dict(zip(found, names(found), strict=True))
        return items.list.eval(pl.element().replace(renaming)).list.unique().list.sort()
    classes = names(pl.Series([column.name for column in columns]))
    flags = pl.DataFrame({str(at): _flags(column, option) for at, column in enumerate(columns)})
    chosen = [pl.when(str(at)).then(pl.lit(name)) for at, name in enumerate(classes)]
    labels = pl.concat_list(chosen).list.drop_nulls().list.unique().list.sort()
    return flags.select(pl.when(pl.any_horizontal(pl.all().is_not_null())).then(labels)).to_series()


def _united(column: pl.Series) -> pl.Series:
    return spelling(column).str.strip_suffix(".").replace(_SHORT)


def _flags(column: pl.Series, option: str) -> pl.Series:
    flags = read_flags(column)
    if len(odd := spelling(column).filter(flags.is_null()).drop_nulls()):
        raise EngineError(
            f"data.{option}: the column {column.name!r} holds {odd[0][:40]!r}; "
            "each of several label columns must hold only 0 and 1"
        )
    return flags

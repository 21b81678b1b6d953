"""A file of posts, staged on disk, with its copies grouped and its groups split."""

import glob
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import polars as pl
from attrs import define, evolve

from .blocks import Split
from .errors import EngineError
from .facts import SourceFacts
from .gold import Gold
from .progress import progress, say
from .reading import Source
from .rows import COLUMNS, digest
from .sheet import match_gold

GOLD_FOLDS = 5
SHORTEST_STEM = 20
"""A shorter text that ends in an ellipsis is not taken for the cut-off start of another."""

_ELLIPSIS = r"\s*(…|\.\.\.)[\s:]*$"
# Sorted by text, the posts that a cut-off one may be the start of come right after it. Each
# cut-off text reaches to itself plus the last code point, and whatever is in reach is one group.
# A print, by which another file knows a post, is of its start, since copies get cut off.
_GROUPS = """
CREATE TABLE grouped AS
WITH texts AS (
    SELECT _key, bool_or(_cut) AS cut FROM posts WHERE _key IS NOT NULL GROUP BY _key
), reached AS (
    SELECT _key, max(CASE WHEN cut THEN _key || chr(1114111) END)
        OVER (ORDER BY _key ROWS UNBOUNDED PRECEDING) AS reach
    FROM texts
), roots AS (
    SELECT md5_number(_key) AS whole, md5_number(if(_key < reach, reach, _key)) AS root FROM reached
)
SELECT row, min(row) OVER (PARTITION BY root) AS grp, print, gold, _split
FROM (
    SELECT row, md5_number(_key) AS whole, gold IS NOT NULL AS gold, _split,
        (md5_number(left(_key, 40)) >> 65)::BIGINT AS print
    FROM posts WHERE _key IS NOT NULL
) JOIN roots USING (whole)
"""
# Groups are shuffled by their order in the file, so that a post's words do not decide its side.
# Labelled groups are dealt apart from the rest, so that each part gets its share of them.
_SPLIT = """
CREATE TABLE sides AS
WITH groups AS (
    SELECT grp, bool_or(gold) AS gold, max(_split) AS given, min(_split) = 'test' AS tested,
        bool_or(print IN (SELECT print FROM learnt)) AS learnt,
        bool_or(row IN (SELECT row FROM drawn)) AS drawn,
        md5($seed || ':' || row_number() OVER (ORDER BY grp)) AS lot
    FROM grouped GROUP BY grp
), dealt AS (
    SELECT *, row_number() OVER (pile ORDER BY lot) - 1 AS place, count(*) OVER pile AS size,
        row_number() OVER (PARTITION BY gold OR drawn ORDER BY lot) - 1 AS turn
    FROM groups WINDOW pile AS (PARTITION BY gold, tested)
), parts AS (
    SELECT *, CASE
        WHEN learnt THEN 'train'
        WHEN tested OR (drawn AND $drawn_is_test) OR place < round($test * size) THEN 'test'
        WHEN given = 'validation' THEN 'validation'
        WHEN place < round($test * size) + round($validation * size) THEN 'validation'
        ELSE 'train' END AS part
    FROM dealt
)
SELECT row, grp AS "group", print AS _print, lot AS _lot, (turn % $folds)::INTEGER AS fold,
    drawn AS _drawn, CASE
    WHEN learnt THEN 'train'
    WHEN drawn AND $drawn_is_test THEN 'test'
    WHEN _split = 'train' THEN if(part = 'validation' AND given = 'train', part, _split)
    ELSE coalesce(_split, part) END AS _part
FROM grouped JOIN parts USING (grp)
"""
_SAMPLE = """
SELECT first(row ORDER BY _cut, row) AS row
FROM posts JOIN sides USING (row) WHERE _part != 'test'
GROUP BY "group", _part, _aspect, _start, gold
ORDER BY gold IS NULL, min(_lot), 1 LIMIT $size
"""
_FEW_DRAWN = """
SELECT 2 * count(DISTINCT "group") FILTER (_drawn) <= count(DISTINCT "group") FROM sides
"""
_OVERLAP = """
SELECT count(*) FROM sides
WHERE _part = 'test' AND "group" IN (SELECT "group" FROM sides WHERE _part != 'test')
"""


def copy_keys(posts: pl.DataFrame) -> pl.DataFrame:
    """Add `_key`, a post's text as its copies share it, and `_cut`, whether its end is missing."""
    bare = (
        pl.col("repaired")
        .str.to_lowercase()
        .str.replace(r"^\s*(rt\s*@[\w.-]+\s*:?\s*)+", "")
        .str.replace_all(r"(https?://|www\.|pic\.twitter\.com/|@)\S*(…|\.\.\.)\s*$", "…")
        .str.replace_all(r"(https?://|www\.|pic\.twitter\.com/)\S*|@\w+", " ")
        .str.replace_all(r"\s+", " ")
        .str.strip_chars()
    )
    # The cut may have fallen inside a link's scheme or an entity.
    stem = pl.col("_key").str.replace(r"( h(t(t(ps?(:/?)?)?)?)?|\s*&\w*)?" + _ELLIPSIS, "")
    cut = pl.col("_key").str.contains(_ELLIPSIS) & (stem.str.len_chars() >= SHORTEST_STEM)
    return posts.with_columns(_key=bare).with_columns(
        _cut=cut, _key=pl.when(cut).then(stem).otherwise("_key")
    )


def describe_columns(facts: SourceFacts) -> str:
    taken = ", ".join(
        f"{role} from {column if isinstance(column, str) else ' + '.join(column)}"
        for role, column in facts.columns.items()
    )
    return f"{', '.join(facts.files) or 'The frame'}: taking {taken}"


@define
class Corpus:
    folder: Path
    facts: SourceFacts
    sizes: list[int]
    """The rows in each staged part."""
    hash: str
    gold: Gold | None = None
    """Labels from a file of their own."""
    folds: int | None = None
    only_gold_folds: bool = False
    """Whether the folds hold out only the gold file's posts, beside a plain split of the rest."""

    @classmethod
    def stage(cls, source: Source, folder: Path) -> "Corpus":
        folder.mkdir()
        sizes: list[int] = []
        content, statuses = hashlib.sha256(), set[str]()
        with progress("Reading", None) as advance:
            for batch in source.batches():
                if source.data.gold:
                    batch = batch.with_columns(gold=pl.lit(None, pl.String))
                copy_keys(batch).write_parquet(folder / f"{len(sizes):06}.part", compression="lz4")
                content.update(batch.select("text", "_aspect", "gold").write_ndjson().encode())
                statuses.update(batch["status"].unique())
                sizes.append(len(batch))
                advance(len(batch))
        if "ok" not in statuses:
            why = f"all {sum(sizes):,} rows are {' or '.join(sorted(statuses))}"
            name = ", ".join(source.facts.files) or "the data"
            raise EngineError(
                f"{name} has no post to study: {why if statuses else 'it has no rows'}"
            )
        corpus = cls(folder, source.facts, sizes, content.hexdigest())
        if source.data.gold:
            corpus.gold = match_gold(source.data, corpus.posts(), corpus.has_aspects)
            corpus.hash = digest(corpus.hash, corpus.gold.labels.write_ndjson())
            corpus.facts = corpus.gold.added_to(source.facts)
        say(describe_columns(corpus.facts))
        for note in corpus.facts.notes:
            say(note)
        return corpus

    @property
    def has_aspects(self) -> bool:
        return "aspect" in self.facts.columns

    def posts(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._parts(), glob=False)

    def split(
        self, split: Split | None, learnt: pl.DataFrame | None = None, teaches: bool = True
    ) -> pl.DataFrame:
        """Divide the posts, and return the sample to fit on: one of each group of copies.

        `learnt` has the prints of posts that a model has seen elsewhere; they are never test rows.
        With no `split`, nothing is to be fitted and all other posts are test rows. `teaches` is
        false if the classifiers learn from another file. A gold file moves no post from one part
        to another, so that a run's aspects stay as they were when its sample was drawn.
        """
        given = set(self.posts().select(pl.col("_split").unique()).collect()["_split"]) - {None}
        column, test = "_split", 0 if given or not split or split.folds else split.test
        if split is None:
            split, column, test, given = Split(1, 0, 0), "NULL::VARCHAR AS _split", 1, set()
        self.folds = asked = None if given or not teaches else split.folds
        if self.gold and teaches:
            self.folds = split.folds or GOLD_FOLDS
        validation = 0 if "validation" in given else split.validation
        with self._database(column) as database:
            none = pl.DataFrame(schema={"print": pl.Int64, "row": pl.Int64})
            drawn = self.gold.labels if self.gold else none
            for name, table in (("learnt", none if learnt is None else learnt), ("drawn", drawn)):
                table.write_parquet(file := self.folder / f"{name}.parquet")
                database.read_parquet(glob.escape(str(file))).create_view(name)
            database.execute(_GROUPS)
            shares = {"test": test, "validation": validation, "folds": self.folds}
            choices = {"seed": str(split.seed), "drawn_is_test": not teaches}
            database.execute(_SPLIT, shares | choices)
            few = database.execute(_FEW_DRAWN).fetchall()[0][0]
            self.only_gold_folds = bool(self.folds and few and not asked)
            sides = database.sql("SELECT * EXCLUDE (_lot) FROM sides ORDER BY row")
            sides.write_parquet(str(self.folder / "sides.parquet"))
            rows = database.execute(_SAMPLE, {"size": split.sample}).fetchnumpy()["row"]
            overlap = database.execute(_OVERLAP).fetchall()[0][0]
        if overlap:
            self.note(
                f"The split column puts {overlap:,} test rows on the other side from their copies, "
                "which flatters the scores."
            )
        if given and teaches and "train" not in given and not len(self._rows_in("train")):
            self.note("The split column leaves no row to learn from: none is marked train.")
        if given and split.folds and not self.folds:
            self.note("The data's split column is used in place of folds.")
        if len(rows) == split.sample:
            self.note(f"Steps were fitted on a sample of {split.sample:,} distinct posts.")
        chosen = pl.col("row").is_in(pl.Series(rows, dtype=pl.Int64).implode())
        parts = []
        for batch in self.batches():
            sample = batch.filter(chosen).with_columns(_gold_only=False)
            parts += self.gold.fitting_rows(sample, batch, teaches) if self.gold else [sample]
        columns = (*COLUMNS, "gold", "group", "fold", "_part", "_print", "_drawn", "_gold_only")
        return pl.concat(part.select(columns) for part in parts)

    def batches(self) -> Iterator[pl.DataFrame]:
        """The posts with their `group`, `split` and `fold`."""
        sides = pl.scan_parquet(self.folder / "sides.parquet", glob=False)
        tested = pl.col("_drawn") if self.only_gold_folds else pl.col("fold").is_not_null()
        split = pl.when(tested).then(pl.lit("test")).otherwise("_part")
        for part in self._parts():
            posts = pl.read_parquet(part, glob=False).drop("_key", "_cut")
            within = pl.col("row").is_between(posts["row"].first(), posts["row"].last())
            joined = posts.join(
                sides.filter(within).collect(), "row", "left", maintain_order="left"
            )
            yield (self.gold.label_posts(joined) if self.gold else joined).with_columns(split=split)

    def discount_learnt_gold(self, teaching: SourceFacts) -> None:
        """A model's answers on the very sample that it learnt would hide its errors."""
        if teaching.gold_file and self.facts.random_gold and self._rows_in("train")["_drawn"].any():
            self.facts = evolve(self.facts, random_gold=False)
            self.note(
                f"The model learnt from some of the posts in {self.facts.gold_file}, so those"
                " labels cannot correct the shares. Draw a sample of new posts, or use engine run."
            )

    def _rows_in(self, part: str) -> pl.DataFrame:
        sides = pl.scan_parquet(self.folder / "sides.parquet", glob=False)
        return sides.filter(_part=part).select("_drawn").collect()

    def _parts(self) -> list[Path]:
        return [self.folder / f"{number:06}.part" for number in range(len(self.sizes))]

    def note(self, text: str) -> None:
        say(text)
        self.facts = evolve(self.facts, notes=(*self.facts.notes, text))

    @contextmanager
    def _database(self, column: str) -> Iterator[duckdb.DuckDBPyConnection]:
        settings = {"memory_limit": "1GB", "temp_directory": str(self.folder / "spill")}
        with duckdb.connect(config=dict(settings)) as database:
            database.execute("SET enable_progress_bar = false")
            posts = database.read_parquet([glob.escape(str(part)) for part in self._parts()])
            posts.project(f"row, gold, _key, _cut, _aspect, _start, {column}").create_view("posts")
            yield database

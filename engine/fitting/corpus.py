"""A file of posts, staged on disk, with its copies grouped and its groups split."""

import glob
import hashlib
from collections.abc import Iterator
from pathlib import Path

import duckdb
import polars as pl
from attrs import define, evolve

from ..database import connect
from ..errors import EngineError
from ..facts import SourceFacts
from ..gold.labels import Gold
from ..gold.sheet import match_gold, read_sheet
from ..planning.blocks import Split
from ..progress import progress, say
from ..reading import Source
from .copies import copy_keys
from .rows import COLUMNS, digest
from .splitting import Sizes, deal

GOLD_FOLDS = 5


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
    text_hash: str
    """The same whatever the labels."""
    gold: Gold | None = None
    """Labels from a file of their own."""
    folds: int | None = None
    only_gold_folds: bool = False
    """Whether the folds hold out only the gold file's posts, beside a plain split of the rest."""

    @classmethod
    def stage(cls, source: Source, folder: Path) -> "Corpus":
        folder.mkdir()
        sizes: list[int] = []
        texts, labels, statuses = hashlib.sha256(), hashlib.sha256(), set[str]()
        sheet = read_sheet(source.data) if source.data.gold else None
        with progress("Reading", None) as advance:
            for batch in source.batches():
                if sheet is not None:
                    batch = batch.with_columns(gold=pl.lit(None, sheet.rows["gold"].dtype))
                copy_keys(batch).write_parquet(folder / f"{len(sizes):06}.part", compression="lz4")
                texts.update(batch.select("text", "_aspect").write_ndjson().encode())
                labels.update(batch.select("gold").write_ndjson().encode())
                statuses.update(batch["status"].unique())
                sizes.append(len(batch))
                advance(len(batch))
        if "ok" not in statuses:
            why = f"all {sum(sizes):,} rows are {' or '.join(sorted(statuses))}"
            name = ", ".join(source.facts.files) or "the data"
            raise EngineError(
                f"{name} has no post to study: {why if statuses else 'it has no rows'}"
            )
        content = digest(texts.hexdigest(), labels.hexdigest())
        corpus = cls(folder, source.facts, sizes, content, texts.hexdigest())
        if sheet is not None:
            corpus.gold = match_gold(source.data, sheet, corpus.posts(), corpus.has_aspects)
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
        named = self.posts().select(pl.col("_split").drop_nulls().unique()).collect()["_split"]
        given = set(named) if split else set()
        asked = split.folds if split and teaches and not given else None
        wanted = split or Split()
        self.folds = (wanted.folds or GOLD_FOLDS) if self.gold and teaches else asked
        test = 1 if not split else 0 if given or split.folds else split.test
        validation = 0 if not split or "validation" in given else split.validation
        with connect(self.folder) as database:
            self._expose(database, "_split" if split else "NULL::VARCHAR AS _split", learnt)
            sizes = Sizes(test, validation, self.folds, wanted.sample)
            dealt = deal(database, sizes, wanted.seed, teaches, self.folder / "sides.parquet")
        self.only_gold_folds = bool(self.folds and dealt.few_drawn and not asked)
        if dealt.overlap:
            self.note(
                f"The split column puts {dealt.overlap:,} test rows on the other side from their "
                "copies, which flatters the scores."
            )
        if given and teaches and "train" not in given and not len(self._rows_in("train")):
            self.note("The split column leaves no row to learn from: none is marked train.")
        if given and wanted.folds and not self.folds:
            self.note("The data's split column is used in place of folds.")
        if len(dealt.sample) == wanted.sample:
            self.note(f"Steps were fitted on a sample of {wanted.sample:,} distinct posts.")
        chosen = pl.col("row").is_in(dealt.sample.implode())
        parts = []
        for batch in self.batches():
            # A copy, since a few rows' strings would keep all of their batch's in memory.
            sample = pl.read_ipc(batch.filter(chosen).write_ipc(None).getvalue())
            sample = sample.with_columns(_gold_only=False)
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

    def _expose(
        self, database: duckdb.DuckDBPyConnection, split: str, learnt: pl.DataFrame | None
    ) -> None:
        posts = database.read_parquet([glob.escape(str(part)) for part in self._parts()])
        posts.project(f"row, gold, _key, _cut, _aspect, _start, {split}").create_view("posts")
        none = pl.DataFrame(schema={"print": pl.Int64, "row": pl.Int64})
        drawn = self.gold.labels if self.gold else none
        for name, table in (("learnt", none if learnt is None else learnt), ("drawn", drawn)):
            table.write_parquet(file := self.folder / f"{name}.parquet")
            database.read_parquet(glob.escape(str(file))).create_view(name)

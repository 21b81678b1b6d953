"""Gold labels for some posts or aspects, and where they enter a run."""

import polars as pl
from attrs import evolve, frozen

from ..facts import SourceFacts


@frozen(eq=False)
class Gold:
    file: str
    labels: pl.DataFrame
    """`row`, `gold`, and the `_aspect` that it is about, if any, with its `_start` and `_end`."""
    classes: tuple[str, ...]
    random: bool
    notes: tuple[str, ...]

    def added_to(self, facts: SourceFacts) -> SourceFacts:
        return evolve(
            facts,
            columns={role: name for role, name in facts.columns.items() if role != "label"},
            classes=self.classes,
            multi=self.labels["gold"].dtype == pl.List,
            notes=(*facts.notes, *self.notes),
            random_gold=self.random,
            gold_file=self.file,
        )

    def label_posts(self, posts: pl.DataFrame) -> pl.DataFrame:
        whole = self.labels.filter(pl.col("_aspect").is_null())
        return posts.update(whole.select("row", "gold"), on="row", maintain_order="left")

    @property
    def _of_aspects(self) -> pl.LazyFrame:
        named = self.labels.drop_nulls("_aspect").lazy()
        return named.select("row", "gold", _name=_name("_aspect")).unique(["row", "_name"])

    def label_aspects(self, aspects: pl.LazyFrame) -> pl.LazyFrame:
        if self.labels["_aspect"].is_null().all():
            return aspects
        keyed = aspects.with_columns(_name=_name("aspect"))
        labelled = keyed.update(self._of_aspects, on=["row", "_name"], maintain_order="left")
        return labelled.drop("_name")

    def lost_aspects(self, aspects: pl.LazyFrame) -> list[int]:
        """The rows whose labelled aspect the run did not find in them."""
        found = aspects.drop_nulls("gold").select("row", _name=_name("aspect"))
        lost = self._of_aspects.join(found, ["row", "_name"], "anti")
        return lost.collect()["row"].unique().sort().to_list()

    def fitting_rows(
        self, sample: pl.DataFrame, posts: pl.DataFrame, teaches: bool
    ) -> list[pl.DataFrame]:
        """A batch's sample as it would be with no labels, then its labelled rows by themselves."""
        plain = sample.with_columns(gold=pl.lit(None, self.labels["gold"].dtype))
        if not teaches:
            return [plain]
        labelled = posts.drop("gold").join(self.labels, "row", suffix="_", maintain_order="left")
        asked = (
            pl.coalesce(f"{name}_", name).alias(name) for name in ("_aspect", "_start", "_end")
        )
        part = pl.col("_part").replace("test", "train")
        return [plain, labelled.with_columns(*asked, part, _gold_only=True)]


def _name(column: str) -> pl.Expr:
    return pl.col(column).str.to_lowercase()

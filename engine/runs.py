"""A finished run: its tables, and its model applied to new posts."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
from attrs import define, evolve

from .errors import EngineError
from .facts import RunFacts
from .fitting.corpus import Corpus, describe_columns
from .fitting.workbench import Model
from .gold.drawing import Form, choose_form, draw_sample
from .kinds import SENTIMENT
from .planning.blocks import Data
from .planning.checking import Posts, is_frame, open_source
from .planning.document import as_node
from .planning.options import build, spell
from .planning.overrides import Settings, assign, read_settings
from .planning.pipeline import GOLD
from .progress import say
from .reading import Source
from .reading.columns import ROLES, UnknownColumn
from .reading.files import find_paths
from .registry import Registry, discover
from .report import write_report
from .scoring.cluster import connect
from .scoring.scorer import Scorer
from .scoring.streaming import Shift, score_all
from .store.export import check_ending, export
from .store.folder import OWN_FILES, new_run
from .store.manifest import LEARNT, Manifest, load_model, open_run, read_manifest, save_model
from .store.publishing import step_facts, write_answers


def load(folder: str | PathLike[str], plugins: Iterable[str | Path] = ()) -> "Run":
    """Open a run's folder. `plugins` are the Python files that the run was given, if any."""
    open_run(Path(folder))
    return Run(Path(folder).absolute(), discover(plugins))


@define(slots=False, repr=False)
class Run:
    folder: Path
    _registry: Registry
    summary: str = ""
    """The findings in a few lines, if the run was made in this process."""

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def metrics(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / "metrics.json").read_bytes()))

    @property
    def posts(self) -> pl.DataFrame:
        return pl.read_parquet(self.folder / "posts.parquet", glob=False)

    @property
    def aspects(self) -> pl.DataFrame:
        return pl.read_parquet(self.folder / "aspects.parquet", glob=False)

    def predict(self, texts: Iterable[str | None] | Posts, *, set: Settings = ()) -> pl.DataFrame:
        """A row of answers for each text, or for each row of a pandas or polars frame."""
        if not is_frame(texts):
            column = [texts] if isinstance(texts, str) else list(texts)
            strings = [text if isinstance(text, str) else None for text in column]
            texts = pl.DataFrame({"text": strings}, schema={"text": pl.String})
        with self._scored(self._open(texts, set), None) as (posts, _):
            return posts.collect()

    def predict_file(
        self,
        data: Posts,
        out: str | PathLike[str],
        *,
        aspects: str | PathLike[str] | None = None,
        set: Settings = (),
        ray: str | None = None,
    ) -> None:
        """Score files of any size into a .parquet, .csv or .jsonl file, and their aspects too."""
        outputs = self._outputs(data, out, aspects)
        Path(out).parent.mkdir(parents=True, exist_ok=True)
        source = self._open(data, set)
        say(describe_columns(source.facts))
        with self._scored(source, Path(out).parent, ray) as tables:
            for table, output in zip(tables, outputs.values(), strict=False):
                export(table, output)
        for note in source.facts.notes:
            say(note)

    def report(
        self,
        data: Posts,
        out: str | PathLike[str],
        *,
        answers: str | PathLike[str] | None = None,
        aspects: str | PathLike[str] | None = None,
        set: Settings = (),
        ray: str | None = None,
    ) -> "Run":
        """The full report on new posts, with this run's aspects and model, as a new run folder.

        Its two tables are also written to `answers` and `aspects`, as by `predict_file`.
        """
        outputs = self._outputs(data, answers, aspects, *(Path(out, name) for name in OWN_FILES))
        if Path(out).resolve() == self.folder.resolve():
            raise EngineError(f"{out} is the run itself; give the new report a folder of its own")
        (manifest, model), source = self._saved, self._open(data, set, filtered=True)
        with new_run(Path(out)) as (folder, scratch), connect(ray) as cluster:
            corpus = Corpus.stage(source, scratch / "data")
            corpus.split(None, pl.read_parquet(self.folder / LEARNT, glob=False), teaches=False)
            corpus.discount_learnt_gold(manifest.teaching)
            scorer = Scorer(model, corpus.has_aspects)
            seconds = write_answers(corpus, Shift(scorer), folder, cluster)
            save_model(folder, evolve(manifest, studied=corpus.facts, data_hash=corpus.hash), model)
            for name in (LEARNT, "pipeline.yaml"):
                shutil.copy(self.folder / name, folder / name)
            report = manifest.report
            if report.labels == GOLD and not corpus.facts.classes:
                report = evolve(report, labels=None)
            facts = RunFacts(
                manifest.name,
                manifest.seed,
                report,
                corpus.facts,
                tuple(step_facts(name, step, seconds.get(name, 0)) for name, step in model.items()),
                scorer.last_giving(SENTIMENT),
                train=manifest.teaching,
                demonstration=manifest.demonstration,
            )
            summary = write_report(folder, facts)
        for table, output in outputs.items():
            export(pl.scan_parquet(Path(out, f"{table}.parquet"), glob=False), output)
        return Run(Path(out).absolute(), self._registry, summary)

    def sample(
        self,
        out: str | PathLike[str],
        size: int = 300,
        *,
        aspects: bool = False,
        labels: Sequence[str] = (),
        seed: int = 0,
    ) -> int:
        """Draw posts, or their aspects, into a .csv or .xlsx file to label; returns how many.

        If the run had a random sample as `data.gold`, the file has its labels too.
        """
        saved = open_run(self.folder)
        studied = read_manifest(self.folder, saved).studied
        forms = [Form(step["classes"], step["multi"]) for step in saved["steps"] if step["classes"]]
        form = choose_form(labels, forms, studied)
        return draw_sample(self.folder, studied, Path(out), size, aspects, form, seed)

    def _outputs(
        self,
        data: Posts,
        posts: str | PathLike[str] | None,
        aspects: str | PathLike[str] | None,
        *others: Path,
    ) -> dict[str, Path]:
        """The file for each table that is wanted, once it is sure to overwrite nothing in use."""
        outputs = {
            name: Path(file) for name, file in (("posts", posts), ("aspects", aspects)) if file
        }
        node = as_node(() if is_frame(data) else data, "--data", Path.cwd())
        inputs = find_paths(build(node, tuple[Path, ...], "data"))
        taken = {path.resolve() for path in (*inputs, *others, *self.folder.glob("*.parquet"))}
        for output in outputs.values():
            check_ending(output)
            if output.resolve() in taken:
                raise EngineError(f"writing {output} would overwrite a file in use; name another")
            taken.add(output.resolve())
        return outputs

    @cached_property
    def _saved(self) -> tuple[Manifest, Model]:
        manifest, model = load_model(self.folder, self._registry)
        if manifest.demonstration:
            say("This model was fitted on the shipped sample: it is a demonstration only.")
        return manifest, model

    @contextmanager
    def _scored(
        self, source: Source, near: Path | None, ray: str | None = None
    ) -> Iterator[tuple[pl.LazyFrame, pl.LazyFrame]]:
        scorer = Scorer(self._saved[1], "aspect" in source.facts.columns)
        with (
            tempfile.TemporaryDirectory(dir=near, prefix=".engine-") as scratch,
            connect(ray) as cluster,
        ):
            folder = Path(scratch, "scored")
            yield score_all(source.batches(), None, Shift(scorer), folder, cluster)[:2]

    def _open(self, posts: Posts, settings: Settings, filtered: bool = False) -> Source:
        """Open new posts by the run's own column names if they have them, else the usual ones."""
        manifest = self._saved[0]
        old = manifest.data
        named = {role: getattr(old, role) for role in ROLES if role != "split"}
        options = Data(**named, label_names=old.label_names, day_first=old.day_first)
        if filtered:  # A report is about the same kind of posts as the run, at a later time.
            keep = old.keep and evolve(old.keep, since=None, until=None)
            options = evolve(options, keep=keep, drop=old.drop)
        block = {**spell(options), "path": () if is_frame(posts) else posts}
        document = as_node({"data": block}, "--data", Path.cwd())
        for key, value in read_settings(settings):
            if not key.startswith("data."):
                raise value.error("only options of `data` can be set for a finished run")
            assign(document, key, value)
            named.pop(key.removeprefix("data."), None)
        options = build(document.entries("")["data"], Data, "data")
        while True:
            try:
                return open_source(options, manifest.report, posts)
            except UnknownColumn as error:
                if not named.pop(error.option, None):
                    raise
                options = evolve(options, **{error.option: None})

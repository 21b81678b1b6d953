"""Finding a pipeline's mistakes before any work is done."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from ..errors import EngineError, suggest
from ..gold.sheet import read_sheet
from ..kinds import SENTIMENT
from ..reading import Source, open_posts
from ..registry import Registry
from ..tuning.search import judged_step
from .blocks import Data, Report
from .document import as_node, read_document
from .options import option_types
from .overrides import Settings, override
from .pipeline import GOLD, Pipeline, Step, build_pipeline, every_mistake
from .wiring import Supply, teachers, wire

PipelineLike = str | PathLike[str] | Mapping[str, Any]
Posts = Any
"""A file, a glob, a list of them, or a pandas or polars frame."""


@frozen
class Plan:
    pipeline: Pipeline
    data: Source
    train: Source | None


def is_frame(posts: Posts) -> bool:
    return hasattr(posts, "columns")


def make_plan(
    source: PipelineLike, data: Posts, train: Posts, settings: Settings, registry: Registry
) -> Plan:
    if isinstance(source, Mapping):
        document, name = as_node(source, "pipeline", Path.cwd()), "pipeline"
    else:
        document, name = read_document(Path(source)), Path(source).stem
    for block, posts in (("data", data), ("train", train)):
        if posts is not None:
            replacement = {} if is_frame(posts) else {"path": posts}
            document.entries("a pipeline")[block] = as_node(replacement, f"--{block}", Path.cwd())
    override(document, settings, registry)
    pipeline = build_pipeline(document, registry, name)
    sources: dict[str, Source] = {}
    sheets = {}
    with every_mistake() as noting:
        for block, posts in (("data", data), ("train", train)):
            with noting():
                if options := getattr(pipeline, block):
                    sources[block] = open_source(options, pipeline.report, posts, block)
                    if options.gold:
                        sheets[block] = read_sheet(options)
        supply = Supply(gold=True)
        if teaching := sources.get(block := "train" if pipeline.train else "data"):
            columns = teaching.facts.columns
            gold, multi = "label" in columns, isinstance(columns.get("label"), tuple)
            if teaching.data.gold:
                gold, multi = True, block in sheets and sheets[block].multi
            supply = Supply(gold, gold, multi, "aspect" in columns)
            if pipeline.train and not gold and not _has_labeler(pipeline.steps):
                raise EngineError("the file to train on has no label column; set train.label")
        with noting():
            check_steps(pipeline.steps, supply, registry)
        with noting():
            if "data" in sources:
                _check_report(pipeline, sources["data"])
    return Plan(pipeline, sources["data"], sources.get("train"))


def _has_labeler(steps: Sequence[Step]) -> bool:
    return any(step.stage.kind == "labeler" for step in steps)


def open_source(options: Data, report: Report, posts: Posts, block: str = "data") -> Source:
    if is_frame(posts):
        return open_posts(evolve(options, path=()), report.timezone, posts)
    if not options.path:
        raise EngineError(f"there are no posts to read: set {block}.path, or give --{block} FILE")
    try:
        return open_posts(options, report.timezone)
    except EngineError as error:
        option = rf"(?<!\S)data(?=\.({'|'.join(option_types(Data))})\b)"
        error.args = (re.sub(option, block, str(error)),)
        raise


def check_steps(steps: Sequence[Step], supply: Supply, registry: Registry) -> tuple[Step, ...]:
    wired = wire(steps, supply, registry)
    with every_mistake() as noting:
        for step in wired:
            with noting():
                if step.stage.kind == "optimizer":
                    judged_step(step, wired, supply)
                if step.only_teaches and not any(step.name in teachers(s) for s in wired):
                    raise step.error(f"{step.name} only teaches, but no classifier learns from it")
    return wired


def _check_report(pipeline: Pipeline, source: Source) -> None:
    report, facts = pipeline.report, source.facts
    answering = [
        s.name for s in pipeline.steps if SENTIMENT in s.stage.gives and not s.only_teaches
    ]
    labels = [*answering, *([GOLD] if "label" in facts.columns or source.data.gold else [])]
    with every_mistake() as noting:
        with noting():
            if report.labels not in (None, *labels):
                hint = suggest(report.labels, labels)
                raise EngineError(f"report.labels: {report.labels!r} gives no labels here; {hint}")
        with noting():
            if report.count == "authors" and "author" not in facts.columns:
                raise EngineError("report.count: counting authors needs a column; set data.author")
        for column in report.by:
            with noting():
                if column not in source.columns:
                    hint = suggest(column, source.columns)
                    raise EngineError(f"report.by: the data has no column {column!r}; {hint}")

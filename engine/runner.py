"""A run from start to finish: read, split, tune, fit, score, report."""

import filecmp
from collections.abc import Iterable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

import polars as pl
from attrs import evolve

from .blocks import Data
from .cache import Cache
from .checking import PipelineLike, Plan, Posts, check_steps, make_plan
from .corpus import Corpus
from .document import to_yaml
from .facts import RunFacts, StepFacts
from .fitting import Fitter, needed_for
from .kinds import SENTIMENT
from .manifest import LEARNT, Manifest, save_model
from .material import Material, Sample
from .overrides import Settings
from .pipeline import GOLD, Step
from .progress import say
from .publishing import announce, step_facts, write_answers, write_held_out
from .registry import Registry, discover
from .report import write_report
from .runs import Run
from .scoring import Duty, Scorer
from .search import Tuning, Wire, tune
from .starter import SHIPPED
from .store import new_run
from .wiring import wire
from .workbench import Model, Workbench


def check(
    pipeline: PipelineLike,
    data: Posts = None,
    train: Posts = None,
    *,
    set: Settings = (),
    plugins: Iterable[str | Path] = (),
) -> None:
    """Raise `EngineError` with every mistake that can be found without running the pipeline."""
    make_plan(pipeline, data, train, set, discover(plugins))


def run(
    pipeline: PipelineLike,
    data: Posts = None,
    train: Posts = None,
    out: str | PathLike[str] | None = None,
    *,
    set: Settings = (),
    plugins: Iterable[str | Path] = (),
    cache: bool = True,
) -> Run:
    """Fit, score and report.

    `pipeline` is a YAML file, or a dict of the same shape. `data` and `train` replace those blocks
    with a file, a list of files, or a pandas or polars frame. `set` then changes single options,
    as in `{"lda.topics": 8}`. `plugins` are Python files to load plugins from.
    """
    registry = discover(plugins)
    plan = make_plan(pipeline, data, train, set, registry)
    folder = Path("runs", plan.pipeline.name) if out is None else Path(out)
    with new_run(folder) as (partial_run, scratch):
        results = Cache.of_user() if cache else Cache(scratch / "cache")
        summary = _execute(plan, registry, results, partial_run, scratch)
        results.trim()
    return Run(folder.absolute(), registry, summary)


def _execute(plan: Plan, registry: Registry, cache: Cache, folder: Path, scratch: Path) -> str:
    pipeline, bench = plan.pipeline, Workbench()
    corpus, other, material = _read(plan, scratch)
    supply = material.teaching.supply()
    steps: Sequence[Step] = check_steps(pipeline.steps, supply, registry)
    for step in steps:
        if step.teacher:
            source = "the gold labels" if step.teacher == GOLD else f"{step.teacher}'s labels"
            say(f"{step.name} learns from {source}")

    fitter, rewire = (
        Fitter(pipeline.seed, cache, bench),
        partial(wire, supply=supply, registry=registry),
    )
    untuned, tunings = steps, {}
    for optimizer in (step for step in untuned if step.stage.kind == "optimizer"):
        tunings[optimizer.name] = tune(optimizer, steps, rewire, fitter, material)
        steps = tunings[optimizer.name].steps
    model = fitter.fit([[step for step in steps if step.stage.kind != "optimizer"]], material)[0]

    teaching = other or corpus
    if teaching.folds:
        duties = _cross_fit(model, untuned, rewire, fitter, material, teaching.folds)
    else:
        duties = {
            f"{tuning.untuned.step.name}-untuned": [Duty(tuning.untuned, pl.col("split") == "test")]
            for tuning in reversed(tunings.values())
        }
    scorer = Scorer(model, corpus.has_aspects, {} if other and other.folds else duties, cache)
    seconds = write_answers(corpus, scorer, bench, folder)
    if other:
        write_held_out(other, Scorer(model, other.has_aspects, duties, cache), bench, folder)

    demonstration = any(map(_is_sample, (pipeline.data, pipeline.train)))
    manifest = Manifest(
        pipeline.name,
        pipeline.seed,
        pipeline.data,
        pipeline.report,
        teaching.facts,
        corpus.hash,
        demonstration,
    )
    save_model(folder, manifest, model)
    _prints(material.data, material.train).write_parquet(folder / LEARNT)
    spelled = evolve(pipeline, steps=tuple(steps)).spelled()
    (folder / "pipeline.yaml").write_text(to_yaml(spelled), encoding="utf-8")
    facts = RunFacts(
        pipeline.name,
        pipeline.seed,
        pipeline.report,
        corpus.facts,
        _step_facts(steps, model, tunings, duties, seconds),
        scorer.last_giving(SENTIMENT),
        other and other.facts,
        teaching.folds,
        demonstration,
    )
    announce(facts)
    return write_report(folder, facts)


def _read(plan: Plan, scratch: Path) -> tuple[Corpus, Corpus | None, Material]:
    split, other, train = plan.pipeline.split, None, None
    corpus = Corpus.stage(plan.data, scratch / "data")
    if plan.train:
        other = Corpus.stage(plan.train, scratch / "train")
        train = Sample(other.split(split), other.facts)
        split = evolve(split, folds=None)
    posts = corpus.split(split, learnt=train and _prints(train))
    return corpus, other, Material(Sample(posts, corpus.facts), train)


def _prints(*samples: Sample | None) -> pl.DataFrame:
    parts = [sample.posts.select(print="_print") for sample in samples if sample]
    return pl.concat(parts).unique().sort("print")


def _cross_fit(
    model: Model,
    steps: Sequence[Step],
    rewire: Wire,
    fitter: Fitter,
    material: Material,
    folds: int,
) -> dict[str, list[Duty]]:
    """For each answering step, one fit for each fold, searches included, on the other folds."""
    answering = [name for name, fitted in model.items() if SENTIMENT in fitted.step.stage.gives]
    duties: dict[str, list[Duty]] = {}
    for fold in range(folds):
        say(f"Fold {fold + 1} of {folds}")
        held = pl.col("fold") == fold
        kept, tuned = material.teaching_on(~held), steps
        for optimizer in (step for step in steps if step.stage.kind == "optimizer"):
            tuning = tune(optimizer, tuned, rewire, fitter, kept)
            tuned, twin = tuning.steps, duties.setdefault(f"{tuning.untuned.step.name}-untuned", [])
            twin += [Duty(tuning.untuned, held)] if len(twin) == fold else []
        fitted = fitter.fit([needed_for(answering, tuned)], kept)[0]
        for name in answering:
            duties.setdefault(name, []).append(Duty(fitted[name], held))
    return duties


def _step_facts(
    steps: Sequence[Step],
    model: Model,
    tunings: dict[str, Tuning],
    duties: dict[str, list[Duty]],
    seconds: dict[str, float],
) -> tuple[StepFacts, ...]:
    facts = []
    for step in steps:
        if tuning := tunings.get(step.name):
            facts.append(
                StepFacts(step.name, "optimizer", step.stage.name, tuning.seconds, tuning.pieces)
            )
        else:
            fits = {model[step.name], *(duty.step for duty in duties.get(step.name, ()))}
            spent = sum(fitted.seconds for fitted in fits) + seconds.get(step.name, 0)
            facts.append(step_facts(step.name, model[step.name], spent))
    twins = {name: duty[0].step for name, duty in duties.items() if name not in model}
    return (*facts, *(step_facts(name, twin, twin.seconds) for name, twin in twins.items()))


def _is_sample(data: Data | None) -> bool:
    sample = SHIPPED / "data" / "sample.csv"
    return any(
        path.is_file() and filecmp.cmp(path, sample, False) for path in (data.path if data else ())
    )

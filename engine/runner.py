"""A run from start to finish: read, split, tune, fit, score, report."""

import filecmp
from collections.abc import Iterable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

import polars as pl
from attrs import evolve

from .facts import RunFacts, StepFacts
from .fitting.corpus import Corpus
from .fitting.fitter import Fitter
from .fitting.folds import cross_fit
from .fitting.lessons import TooLittle
from .fitting.material import Material, Sample
from .fitting.workbench import Model, Workbench
from .kinds import SENTIMENT
from .planning.blocks import Data
from .planning.checking import PipelineLike, Plan, Posts, check_steps, make_plan
from .planning.document import to_yaml
from .planning.overrides import Settings
from .planning.pipeline import GOLD, Step
from .planning.wiring import parents, wire
from .progress import say
from .registry import Registry, discover
from .report import write_report
from .runs import Run
from .scoring.cluster import connect
from .scoring.crews import Crew
from .scoring.scorer import Duty, Scorer
from .scoring.streaming import Shift
from .starter import SHIPPED
from .store.cache import Cache
from .store.folder import new_run
from .store.manifest import LEARNT, Manifest, save_model
from .store.publishing import announce, step_facts, write_answers, write_held_out
from .tuning.search import Tuning, tune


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
    ray: str | None = None,
) -> Run:
    """Fit, score and report.

    `pipeline` is a YAML file, or a dict of the same shape. `data` and `train` replace those blocks
    with a file, a list of files, or a pandas or polars frame. `set` then changes single options,
    as in `{"lda.topics": 8}`. `plugins` are Python files to load plugins from. `ray` is
    `local` or a cluster's address.
    """
    registry = discover(plugins)
    plan = make_plan(pipeline, data, train, set, registry)
    return _run(plan, registry, Path(out or Path("runs", plan.pipeline.name)), cache, ray)


def run_seeds(
    pipeline: PipelineLike,
    seeds: Iterable[int],
    data: Posts = None,
    train: Posts = None,
    out: str | PathLike[str] | None = None,
    *,
    set: Settings = (),
    plugins: Iterable[str | Path] = (),
    cache: bool = True,
    ray: str | None = None,
) -> list[Run]:
    """`run` once for each seed, on the same split, into `seed-N` inside `out`."""
    registry = discover(plugins)
    plan = make_plan(pipeline, data, train, set, registry)
    folder, runs = Path(out or Path("runs", f"{plan.pipeline.name}-seeds")), []
    for seed in seeds:
        say(f"Seed {seed}")
        seeded = evolve(plan, pipeline=evolve(plan.pipeline, seed=seed))
        runs.append(_run(seeded, registry, folder / f"seed-{seed}", cache, ray))
    return runs


def _run(plan: Plan, registry: Registry, folder: Path, cache: bool, ray: str | None) -> Run:
    with new_run(folder) as (partial_run, scratch), connect(ray) as cluster:
        results = Cache.of_user() if cache else Cache(scratch / "cache")
        summary = _execute(plan, registry, results, partial_run, scratch, cluster)
        results.trim()
    return Run(folder.absolute(), registry, summary)


def _execute(
    plan: Plan, registry: Registry, cache: Cache, folder: Path, scratch: Path, cluster: Crew | None
) -> str:
    corpus, other, material = _read(plan, scratch)
    pipeline, bench = plan.pipeline, Workbench(cache, corpus.text_hash)
    supply = material.teaching.supply()
    steps: Sequence[Step] = check_steps(pipeline.steps, supply, registry)
    for step in steps:
        if step.teacher:
            source = "the gold labels" if step.teacher == GOLD else f"{step.teacher}'s labels"
            first = getattr(step.stage, "warm_up", None)
            say(f"{step.name} learns from {source}" + f", after {first}'s" * bool(first))

    fitter = Fitter(pipeline.seed, material, cache, bench, cluster)
    rewire = partial(wire, supply=supply, registry=registry)
    untuned, tunings = steps, {}
    for optimizer in (step for step in untuned if step.stage.kind == "optimizer"):
        tunings[optimizer.name] = tune(optimizer, steps, rewire, fitter, material)
        steps = tunings[optimizer.name].steps
    model, omissions = _fit(steps, pipeline.report.labels, fitter, material)

    teaching = other or corpus
    if teaching.folds:
        duties = cross_fit(model, untuned, rewire, fitter, material, teaching)
    else:
        duties = {
            f"{tuning.untuned.step.name}-untuned": [Duty(tuning.untuned, pl.col("split") == "test")]
            for tuning in reversed(tunings.values())
        }
    own = {} if other and other.folds else duties
    scorer = Scorer(model, corpus.has_aspects, own, cache, pipeline.split.sample)
    seconds = write_answers(corpus, Shift(scorer, bench), folder, cluster)
    if other:
        examiner = evolve(scorer, has_aspects=other.has_aspects, duties=duties)
        write_held_out(other, Shift(examiner, bench), folder, cluster)

    demonstration = any(map(_is_sample, (pipeline.data, pipeline.train)))
    manifest = Manifest(
        pipeline.name,
        pipeline.seed,
        pipeline.data,
        pipeline.report,
        corpus.facts,
        teaching.facts,
        corpus.hash,
        teaching.hash,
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
        other.facts if other else None,
        teaching.folds,
        demonstration,
        omissions,
    )
    announce(facts)
    return write_report(folder, facts)


def _fit(
    steps: Sequence[Step], counted: str | None, fitter: Fitter, material: Material
) -> tuple[Model, tuple[str, ...]]:
    """A student with too little to learn from is left out, since its teacher's labels remain."""
    try:
        return fitter.fit([[s for s in steps if s.stage.kind != "optimizer"]], material)[0], ()
    except TooLittle as error:
        by_name = {step.name: step for step in steps}
        teacher = by_name.get(by_name[error.step].teacher or GOLD)
        needed = error.step in (counted, *(name for step in steps for name in parents(step)))
        if needed or not teacher or teacher.only_teaches:
            raise
        rest = [step for step in steps if step.name != error.step]
        model, omissions = _fit(rest, counted, fitter, material)
        return model, (f"{error.reason} It was left out.", *omissions)


def _read(plan: Plan, scratch: Path) -> tuple[Corpus, Corpus | None, Material]:
    split, other, train = plan.pipeline.split, None, None
    corpus = Corpus.stage(plan.data, scratch / "data")
    if plan.train:
        other = Corpus.stage(plan.train, scratch / "train")
        train = Sample(other.split(split), other.facts)
        split = evolve(split, folds=None)
    posts = corpus.split(split, _prints(train) if train else None, teaches=not train)
    if other:
        corpus.discount_learnt_gold(other.facts)
    return corpus, other, Material(Sample(posts, corpus.facts), train)


def _prints(*samples: Sample | None) -> pl.DataFrame:
    parts = [sample.posts.select(print="_print") for sample in samples if sample]
    return pl.concat(parts).unique().sort("print")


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
        elif step.name in model:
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

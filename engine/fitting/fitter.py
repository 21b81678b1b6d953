"""Fitting steps. A plain run, a fold and a search's candidates all come through `Fitter.fit`."""

import json
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

import polars as pl

from ..errors import EngineError
from ..kinds import ASPECTS, PLACES, SENTIMENT, TARGET
from ..planning.pipeline import GOLD, Step
from ..planning.wiring import last_giving, lineage, parents, teachers
from ..progress import say
from ..reading.language import start_detector
from ..scoring.crews import Crew
from ..stages import Classifier, Fitted, Stage, Unsupervised
from ..store.cache import Cache, stage_version
from .lessons import ASPECT_SOURCE, prepare_lesson
from .material import Material, Sample
from .rows import digest
from .workbench import FittedStep, Model, Workbench


class Fitter:
    def __init__(
        self,
        seed: int,
        whole: Material,
        cache: Cache,
        bench: Workbench,
        cluster: Crew | None = None,
    ) -> None:
        """`whole` is the material with no fold held out."""
        self.seed, self.whole, self.cache = seed, whole, cache
        self.bench, self.cluster = bench, cluster
        self._known: WeakValueDictionary[str, FittedStep] = WeakValueDictionary()
        self.settled: Model = {}
        """Steps to take as they are, whatever the material."""

    def fit(
        self, variants: Sequence[Sequence[Step]], material: Material, keep: bool = True
    ) -> list[Model]:
        """Fit variants of one list of steps. What they share, with any live model, is fitted once.

        With `keep`, each step is saved in the cache, or found there.
        """
        models: list[Model] = [{} for _ in variants]
        for steps in zip(*variants, strict=True):
            samples = _samples(steps[0], variants[0], self.whole if _loads(steps[0]) else material)
            name, keys = steps[0].name, []
            found: Model = {}
            pending: Model = {}
            for step, model in zip(steps, models, strict=True):
                planned = self._plan(step, model, samples)
                keys.append(key := planned.key)
                known = self.settled.get(name) or self._known.get(key)
                if known := known or (self._restore(planned) if keep else None):
                    found[key] = known
                else:
                    pending[key] = planned
            if pending:
                if any(step.stage.english_only for step in variants[0]):
                    start_detector()
                if keep and _learns(steps[0]):
                    say(f"Fitting {name}")
                self._learn(list(pending.values()), samples)
            for key, model in zip(keys, models, strict=True):
                fitted = found.get(key) or pending[key]
                if keep and fitted.folder is None:
                    self._keep(fitted, samples[0])
                model[name] = self._known[key] = fitted
        return models

    def _keep(self, step: FittedStep, sample: Sample) -> None:
        step.pieces = tuple(step.fitted.describe())
        if SENTIMENT in step.step.stage.gives:
            answers = self.bench.value(step, SENTIMENT, sample.where(pl.lit(False)).rows)
            step.classes, step.multi = answers.classes, answers.multi
        step.folder = self.cache.add(step.key, partial(_save, step)) / "state"

    def _plan(self, step: Step, earlier: Model, samples: Sequence[Sample]) -> FittedStep:
        sources = {name: earlier[name] for name in parents(step)}
        towards_aspects = any(
            link.kind == TARGET or any(sources[name].towards_aspects for name in link.steps)
            for link in step.links
            if not link.fit_only
        )
        teacher = sources.get(step.teacher or GOLD)
        finder = last_giving(ASPECTS, [fitted.step for fitted in earlier.values()])
        if teachers(step) and finder and towards_aspects:
            sources[ASPECT_SOURCE] = earlier[finder]
        learnt = [sample.text_digest for sample in samples] if _learns(step) else []
        if step.teacher == GOLD:
            learnt.append(samples[0].gold_digest)
        key = digest(_recipe(step, sources), learnt and (learnt, self._seed(step)))
        english_only = step.stage.english_only or bool(teacher and teacher.english_only)
        return FittedStep(step, key, sources, None, towards_aspects, english_only)

    def _learn(self, steps: list[FittedStep], samples: Sequence[Sample]) -> None:
        stage = steps[0].step.stage
        results: list[Fitted]
        if isinstance(stage, Classifier):
            candidates = []
            for step in steps:
                lesson, has_targets = prepare_lesson(step, samples[0], self.bench)
                if any(link.kind == TARGET for link in step.step.links):
                    step.towards_aspects &= has_targets
                assert isinstance(step.step.stage, Classifier)
                candidates.append((step.step.stage, lesson))
            start = time.perf_counter()
            if len(candidates) == 1:
                results = [stage.fit(candidates[0][1], self.seed)]
            else:
                results = stage.fit_many(candidates, self.seed)
        elif _learns(steps[0].step):
            rows = _distinct_posts(samples).rows.whole_posts()
            inputs = [self.bench.inputs(step.step.links, step.parents, rows) for step in steps]
            start, results = time.perf_counter(), []
            for step, given in zip(steps, inputs, strict=True):
                assert isinstance(step.step.stage, Unsupervised)
                results.append(step.step.stage.fit(given, self._seed(step.step)))
        else:
            start, results = time.perf_counter(), [step.step.stage for step in steps]
        for step, fitted in zip(steps, results, strict=True):
            if not isinstance(fitted, Fitted):
                raise EngineError(
                    f"{stage.name}'s fit must return an engine.Fitted, not {type(fitted).__name__}"
                )
            step.fitted, step.seconds = fitted, (time.perf_counter() - start) / len(steps)

    def _seed(self, step: Step) -> int:
        return 0 if _loads(step) else self.seed

    def _restore(self, step: FittedStep) -> FittedStep | None:
        if not (entry := self.cache.find(step.key)):
            return None
        if _learns(step.step):
            say(f"Reusing {step.step.name} from the cache")
        saved = json.loads((entry / "step.json").read_bytes())
        step.seconds = saved["seconds"]
        return step.restore(saved, entry / "state")


def _recipe(step: Step, sources: Model) -> tuple[object, ...]:
    links = [(link.kind.name, link.steps) for link in step.links]
    keys = {name: source.key for name, source in sources.items()}
    return step.name, stage_version(step.stage), links, keys, step.teacher


def save_fitted(stage: Stage, fitted: Fitted, folder: Path) -> None:
    """Save a state, unless it is plain that it could not be loaded again."""
    fitted.save(folder)
    if not isinstance(fitted, Stage) and type(stage).load is Stage.load:
        raise EngineError(f"{stage.name} learns something, so it needs a `load` method")
    if not any(folder.iterdir()):
        try:
            stage.load(folder)
        except FileNotFoundError:
            raise EngineError(f"{type(fitted).__name__} needs a `save` method") from None


def _save(step: FittedStep, entry: Path) -> None:
    (entry / "state").mkdir()
    save_fitted(step.step.stage, step.fitted, entry / "state")
    (entry / "step.json").write_text(json.dumps({**step.record(), "seconds": step.seconds}))


def _learns(step: Step) -> bool:
    return getattr(type(step.stage), "fit", Unsupervised.fit) is not Unsupervised.fit


def _loads(step: Step) -> bool:
    return isinstance(step.stage, Unsupervised) and not step.stage.learns_from_posts


def _samples(step: Step, steps: Sequence[Step], material: Material) -> list[Sample]:
    """The files that a step learns from: `train` for the classifiers' sake, else `data`."""
    if isinstance(step.stage, Classifier) or not material.train:
        return [material.teaching]
    if {ASPECTS, PLACES} & set(step.stage.gives):
        return [material.data]
    users = [other for other in steps if step.name in parents(other)]
    wanted = {id(sample) for user in users for sample in _samples(user, steps, material)}
    return [s for s in (material.train, material.data) if id(s) in wanted] or [material.data]


def _distinct_posts(samples: Sequence[Sample]) -> Sample:
    parts = [
        sample.open.train.posts.unique("group", keep="first", maintain_order=True).drop("gold")
        for sample in samples
    ]
    return Sample(pl.concat(parts), samples[0].facts)


def needed_for(names: Sequence[str], steps: Sequence[Step]) -> list[Step]:
    """The given steps and those that they are made from, aspects to learn towards included."""
    by_name = {step.name: step for step in steps}
    wanted = set().union(*(lineage(name, by_name) for name in names))
    for position, step in enumerate(steps):
        finder = last_giving(ASPECTS, steps[:position])
        if step.name in wanted and teachers(step) and finder:
            wanted |= lineage(finder, by_name)
    return [step for step in steps if step.name in wanted]

"""Cross-fitting: each post is answered by steps that were fitted without its fold."""

from collections.abc import Sequence

import polars as pl
from attrs import evolve

from ..kinds import ASPECTS, SENTIMENT
from ..planning.pipeline import Step
from ..planning.wiring import Wire, last_giving, lineage
from ..progress import say
from ..scoring.scorer import Duty
from ..tuning.search import tune
from .corpus import Corpus
from .fitter import Fitter, needed_for
from .lessons import TooLittle
from .material import Material
from .workbench import Model


def cross_fit(
    model: Model,
    steps: Sequence[Step],
    rewire: Wire,
    fitter: Fitter,
    material: Material,
    corpus: Corpus,
) -> dict[str, list[Duty]]:
    """For each answering step, one fit for each fold, searches included, on the other folds."""
    answering = [name for name, fitted in model.items() if SENTIMENT in fitted.step.stage.gives]
    fitter.settled = _questions(model, answering)
    duties: dict[str, list[Duty]] = {}
    for fold in range(corpus.folds or 0):
        say(f"Fold {fold + 1} of {corpus.folds}")
        unseen = held = pl.col("fold") == fold
        if corpus.only_gold_folds:
            # What learns no gold label sees no labelled post at all, and so is fitted only once.
            unseen = pl.when("_gold_only").then(held).otherwise("_drawn")
        kept, tuned = material.teaching_on(~unseen), steps
        for optimizer in (step for step in steps if step.stage.kind == "optimizer"):
            tuning = tune(optimizer, tuned, rewire, fitter, kept)
            tuned, twin = tuning.steps, duties.setdefault(f"{tuning.untuned.step.name}-untuned", [])
            tested = held & (pl.col("split") == "test")
            twin += [Duty(tuning.untuned, tested)] if len(twin) == fold else []
        try:
            fitted = fitter.fit([needed_for(answering, tuned)], kept)[0]
        except TooLittle as error:
            reason = f"With fold {fold + 1} of {corpus.folds} held out, {error.reason}"
            raise TooLittle(error.step, reason) from None
        for name in answering:
            duties.setdefault(name, []).append(Duty(fitted[name], held))
    # A step that learns nothing is the same in every fold, and answers for all rows at once.
    return {
        name: own
        for name, own in duties.items()
        if any(duty.step is not model.get(name) for duty in own)
    }


def _questions(model: Model, answering: Sequence[str]) -> Model:
    """The steps that only say which aspects to answer about. All folds must be asked the same."""
    steps = {name: fitted.step for name, fitted in model.items()}
    if not (finder := last_giving(ASPECTS, list(steps.values()))):
        return {}
    unasked = {
        name: evolve(step, links=tuple(link for link in step.links if link.kind != ASPECTS))
        for name, step in steps.items()
    }
    used = set[str]().union(*(lineage(name, unasked) for name in answering))
    return {name: model[name] for name in lineage(finder, steps) - used}

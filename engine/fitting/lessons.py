"""Putting together the rows and labels that a classifier learns from."""

import numpy as np

from ..answers import Answers
from ..batches import take
from ..errors import EngineError
from ..inputs import Examples, Lesson
from ..kinds import ASPECTS, SENTIMENT
from ..planning.pipeline import GOLD
from .material import Sample
from .rows import Rows
from .workbench import FittedStep, Workbench

ASPECT_SOURCE = ":aspects"
"""Among a classifier's parents, the step whose aspects it also learns to answer towards."""


class TooLittle(EngineError):
    """A classifier's training rows show fewer than two classes."""

    def __init__(self, step: str, reason: str) -> None:
        super().__init__(step, reason)
        self.step, self.reason = step, reason

    def __str__(self) -> str:
        return f"{self.reason} Give it more posts, or a labelled file with --train, or remove it."


def labelled_rows(
    step: FittedStep, teacher: str, part: Sample, classes: tuple[str, ...], bench: Workbench
) -> tuple[Rows, Answers]:
    """The rows of `part` that the teacher has a label for, and those labels."""
    if teacher == GOLD:
        return part.labelled.rows, part.labelled.gold(classes)
    rows, source = part.open.rows, step.parents[teacher]
    finder = step.parents.get(ASPECT_SOURCE)
    if finder and source.towards_aspects and rows.own_aspect is None:
        spans = [
            (post, target)
            for post, targets in enumerate(bench.value(finder, ASPECTS, rows))
            for target in targets
            if target.start is not None
        ]
        rows = rows.towards([post for post, _ in spans], [target for _, target in spans])
    labels = bench.value(source, SENTIMENT, rows)
    answered = np.flatnonzero(labels.answered)
    return take(rows, answered), take(labels, answered)


def prepare_lesson(step: FittedStep, sample: Sample, bench: Workbench) -> tuple[Lesson, bool]:
    """The lesson, and whether any of its training rows asks about an aspect."""
    teacher = str(step.step.teacher)
    train, validation = (
        labelled_rows(step, teacher, part, sample.classes, bench)
        for part in (sample.train, sample.validation)
    )
    _refuse_too_little(step.step.name, teacher, train[1])
    parts = [train, validation]
    if source := getattr(step.step.stage, "warm_up", None):
        rows, weak = labelled_rows(step, source, sample.train, (), bench)
        parts.append(_in_classes(rows, weak, train[1], step.step.name, source))
    examples = [
        Examples(bench.inputs(step.step.links, step.parents, rows), labels)
        for rows, labels in parts
    ]
    lesson = Lesson(examples[0], examples[1], teacher == GOLD, *examples[2:])
    return lesson, any(any(rows.target) for rows, _ in parts[::2])


def _refuse_too_little(name: str, teacher: str, labels: Answers) -> None:
    seen = [labels.classes[at] for at in np.flatnonzero(labels.chosen.any(0))]
    if len(seen) > 1:
        return
    source = "the gold labels" if teacher == GOLD else f"{teacher}'s labels"
    found = (
        f"all {len(labels)} distinct training posts are {seen[0]}"
        if seen
        else "no training post has one (the posts may not be in English)"
        if teacher != GOLD
        else "no training post has one"
    )
    reason = f"{name} needs at least two classes to learn from, but by {source} {found}."
    raise TooLittle(name, reason)


def _in_classes(
    rows: Rows, weak: Answers, wanted: Answers, name: str, source: str
) -> tuple[Rows, Answers]:
    if (weak.classes, weak.multi) == (wanted.classes, wanted.multi):
        return rows, weak
    if weak.multi or wanted.multi or not set(wanted.classes) <= set(weak.classes):
        raise EngineError(
            f"{name} cannot warm up on {source}, whose labels ({', '.join(weak.classes)}) are not "
            f"the ones to learn ({', '.join(wanted.classes)})"
        )
    kept = np.flatnonzero([label in wanted.classes for label in weak.labels])
    return take(rows, kept), Answers.from_labels(take(weak.labels, kept), wanted.classes)

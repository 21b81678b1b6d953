"""Whose labels the shares count, and whether a gold sample corrects them."""

from attrs import frozen

from ..answers import in_order
from ..facts import RunFacts, SourceFacts, StepFacts
from ..measures.correction import ENOUGH
from .sample import GoldSample


@frozen
class Basis:
    step: StepFacts | None
    """The step whose labels are counted; none for gold, or where there are no labels at all."""
    classes: tuple[str, ...]
    multi: bool
    source: str
    """Where the labels come from, in words."""
    sample: int = 0
    """How many randomly drawn gold labels correct the shares."""
    aspect_sample: int = 0
    """The same for the shares of aspects."""
    borrowed: bool = False
    """Whether it is the posts' labels that correct the aspects."""

    @property
    def corrects(self) -> bool:
        return bool(self.sample or self.aspect_sample)

    @property
    def column(self) -> str:
        return f"{self.step.name}.label" if self.step else "gold"


def choose_basis(
    facts: RunFacts, readable: int, labelled: int, of_posts: GoldSample, of_aspects: GoldSample
) -> Basis:
    """From the numbers of readable and of labelled posts, and the random samples, if any."""
    steps = {step.name: step for step in facts.steps if step.classes}
    complete = 0 < labelled == readable
    name = facts.report.labels or ("gold" if complete else facts.answer)
    if name not in steps:
        classes = in_order(facts.data.classes) if labelled else ()
        return Basis(None, classes, facts.data.multi, gold_source(facts.data))
    step = steps[name]
    source = f"the {step.kind} “{step.name}”"
    sample, aspect_sample = (
        each.labels if each.texts >= ENOUGH and not each.bunched else 0
        for each in (of_posts, of_aspects)
    )
    # Where aspects take their posts' answers, either sample serves, and the larger is used.
    borrowed = not step.towards_aspects and sample > aspect_sample
    # A label with no column in the sheet would be corrected to nothing.
    asked = not step.multi or set(step.classes) <= set(facts.data.classes)
    if not complete and (sample or aspect_sample) and comparable(step, facts.data) and asked:
        classes = in_order(step.classes + facts.data.classes)
        return Basis(
            step,
            classes,
            step.multi,
            source,
            sample,
            sample if borrowed else aspect_sample,
            borrowed,
        )
    return Basis(step, in_order(step.classes), step.multi, source)


def comparable(first: StepFacts | SourceFacts, second: StepFacts | SourceFacts) -> bool:
    """Whether two sets of labels answer one question: a shared `neutral` alone does not say so."""
    shared = set(first.classes) & set(second.classes)
    fewest = min(len(first.classes), len(second.classes), 2)
    return first.multi == second.multi and len(shared) >= max(fewest, 1)


def gold_origin(source: SourceFacts) -> tuple[str, str]:
    """The file and the column that hold the gold labels."""
    if source.gold_file:
        return source.gold_file, ", ".join(source.classes) if source.multi else "label"
    column = source.columns.get("label", "label")
    return file_names(source), column if isinstance(column, str) else ", ".join(column)


def gold_source(source: SourceFacts) -> str:
    file, column = gold_origin(source)
    return f"the {'columns' if source.multi else 'column'} “{column}” of {file}"


def file_names(source: SourceFacts) -> str:
    more = f" and {len(source.files) - 3} more" if len(source.files) > 3 else ""
    return ", ".join(source.files[:3]) + more or "the data"

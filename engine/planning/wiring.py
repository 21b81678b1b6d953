"""Which step feeds which, and where each classifier's labels come from."""

from collections.abc import Callable, Mapping, Sequence

from attrs import evolve, frozen

from ..errors import EngineError, suggest
from ..inputs import Need
from ..kinds import ASPECTS, LOCATIONS, SENTIMENT, TARGET, TEXT
from ..registry import Registry
from ..stages import Classifier
from .pipeline import GOLD, Step, every_mistake

FROM_DATA = (TEXT, TARGET, LOCATIONS)
Wire = Callable[[Sequence[Step]], Sequence[Step]]


@frozen
class Supply:
    """What the file that classifiers learn from has."""

    gold: bool = False
    enough: bool = False
    """Whether its labels are to be preferred to a labeler's."""
    multi: bool = False
    aspects: bool = False
    few_sentiments: bool = False
    """Whether its labels are a small sample's sentiments, which weak labels can add to."""


def teachers(step: Step) -> list[str]:
    """The steps whose labels it learns."""
    names = (step.teacher, getattr(step.stage, "warm_up", None))
    return [name for name in names if name and name != GOLD]


def parents(step: Step) -> list[str]:
    """The steps that it takes inputs or labels from."""
    return [*(name for link in step.links for name in link.steps), *teachers(step)]


def lineage(name: str, steps: Mapping[str, Step]) -> set[str]:
    """A step and all that it is made from."""
    found = {name}
    for step in reversed(list(steps.values())):
        if step.name in found:
            found.update(parents(step))
    return found


def last_giving(kind: object, steps: Sequence[Step]) -> str | None:
    return next((step.name for step in reversed(steps) if kind in step.stage.gives), None)


def wire(steps: Sequence[Step], supply: Supply, registry: Registry) -> tuple[Step, ...]:
    wired: dict[str, Step] = {}
    with every_mistake() as noting:
        for step in steps:
            earlier = dict(wired)
            wired[step.name] = step
            with noting():
                try:
                    step.stage.check()
                    wired[step.name] = _wire_step(step, earlier, supply, registry)
                except EngineError as error:
                    raise step.error(error) from error
    return tuple(wired.values())


def _wire_step(step: Step, earlier: dict[str, Step], supply: Supply, registry: Registry) -> Step:
    needs = step.stage.inputs()
    choosable = [need.kind.name for need in needs if need.kind not in FROM_DATA]
    for kind in step.named_inputs:
        if kind not in choosable:
            raise EngineError(
                f"{step.name} takes no {kind!r} from a step; {suggest(kind, choosable)}"
            )
    teacher, barred = None, set()
    if isinstance(step.stage, Classifier):
        teacher = _teacher(step.name, step.stage, earlier, supply)
        barred = _made_from(teacher, earlier)
        stage = step.stage
        if supply.few_sentiments and teacher == GOLD and stage.warms_up and not stage.labels:
            stage = evolve(stage, warm_up=stage.warm_up or _last_labeler(earlier))
            step = evolve(step, stage=stage)
        if stage.warm_up:
            if not stage.warms_up:
                raise EngineError(f"{step.name} cannot warm up on weak labels; remove `warm_up`")
            _giver(stage.warm_up, SENTIMENT, earlier)
            barred |= _made_from(stage.warm_up, earlier)
    links = []
    for need in needs:
        if need.kind in FROM_DATA:
            links.append(need)
        elif sources := _sources(step, need, earlier, barred):
            links.append(evolve(need, steps=sources))
        elif need.kind == ASPECTS and (supply.aspects or need.optional):
            links.append(need)
        elif not need.optional:
            raise EngineError(_unmet(step, need, earlier, registry))
    return evolve(step, links=tuple(links), teacher=teacher)


def _giver(name: str, kind: object, earlier: Mapping[str, Step]) -> str:
    givers = [step.name for step in earlier.values() if kind in step.stage.gives]
    if name not in givers:
        wanted = getattr(kind, "name", kind)
        raise EngineError(
            f"{name!r} is no earlier step that gives {wanted}; {suggest(name, givers)}"
        )
    return name


def _last_labeler(earlier: Mapping[str, Step]) -> str | None:
    return next(
        (s.name for s in reversed(list(earlier.values())) if s.stage.kind == "labeler"), None
    )


def _teacher(name: str, stage: Classifier, earlier: Mapping[str, Step], supply: Supply) -> str:
    if stage.labels not in (None, GOLD):
        return _giver(str(stage.labels), SENTIMENT, earlier)
    if stage.labels is None and not supply.enough and (labeler := _last_labeler(earlier)):
        return labeler
    if not supply.gold:
        raise EngineError(
            f"{name} needs labels to learn from, and the data has none. Name a labelled file with "
            "--train FILE, or the data's label column with --set data.label=COLUMN"
        )
    if supply.multi and not stage.multi_label:
        raise EngineError(f"{name} learns one label a post, and the data has several label columns")
    return GOLD


def _made_from(teacher: str, earlier: Mapping[str, Step]) -> set[str]:
    """The steps that would give away a teacher's answer."""
    if teacher == GOLD:
        return set()
    origins = [earlier[name] for name in lineage(teacher, earlier)]
    lexicons = {origin.stage.lexicon for origin in origins} - {None}
    tainted = {teacher}
    tainted |= {origin.name for origin in origins if origin.stage.kind == "labeler"}
    tainted |= {step.name for step in earlier.values() if step.stage.lexicon in lexicons}
    tainted |= {step.name for step in earlier.values() if step.stage == earlier[teacher].stage}
    return {name for name in earlier if lineage(name, earlier) & tainted}


def _sources(
    step: Step, need: Need, earlier: Mapping[str, Step], barred: set[str]
) -> tuple[str, ...]:
    if named := step.named_inputs.get(need.kind.name, need.steps):
        for name in named:
            if _giver(name, need.kind, earlier) in barred:
                raise EngineError(
                    f"{step.name} cannot take {need.kind.name} from {name}: its labels come from "
                    "the same source, so it would be shown its own answer"
                )
        if len(named) > 1 and not (need.many or need.steps):
            raise EngineError(f"{step.name} takes {need.kind.name} from one step only")
        return named
    givers = [
        other.name
        for other in earlier.values()
        if need.kind in other.stage.gives and other.name not in barred
    ]
    return tuple(givers if need.many else givers[-1:])


def _unmet(step: Step, need: Need, earlier: Mapping[str, Step], registry: Registry) -> str:
    start = f"{step.name} needs {need.kind.name}"
    if withheld := last_giving(need.kind, list(earlier.values())):
        return f"{start}, and cannot take it from {withheld}, which would give away its labels"
    stages = [plugin.stage for plugin in registry.plugins.values()]
    fixes = [f"`{stage.kind}: {stage.name}`" for stage in stages if need.kind in stage.gives]
    return f"{start}, which no earlier step gives; put {' or '.join(fixes[:6]) or 'one'} before it"

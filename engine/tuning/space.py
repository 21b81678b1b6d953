"""The options that an optimizer tunes, as a box, and the steps that a point in it stands for."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from ..errors import EngineError, suggest
from ..planning.document import as_node
from ..planning.options import alternatives, build, option_types
from ..planning.pipeline import Step, every_mistake
from ..stages import Optimizer, Range


@frozen
class Axis:
    step: str
    option: str
    span: Range
    whole: bool = False

    @property
    def name(self) -> str:
        return f"{self.step}.{self.option}"

    def value(self, coordinate: float) -> Any:
        part = (min(max(coordinate, -1.0), 1.0) + 1) / 2
        if choices := self.span.choices:
            return choices[min(int(part * len(choices)), len(choices) - 1)]
        assert self.span.low is not None and self.span.high is not None
        # Half a unit more at each end gives the end values as much of the box as the others.
        margin = 0.5 if self.whole else 0.0
        low, high = self.span.low - margin, self.span.high + margin
        value = low * (high / low) ** part if self.span.log else low + (high - low) * part
        value = min(max(value, self.span.low), self.span.high)
        return round(value) if self.whole else value


def axes_of(optimizer: Step, earlier: Sequence[Step]) -> list[Axis]:
    assert isinstance(optimizer.stage, Optimizer)
    if not optimizer.stage.tune:
        raise optimizer.error(
            f"{optimizer.name} needs `tune:`, with lines like `STEP.OPTION: RANGE`"
        )
    steps = {step.name: step for step in earlier if step.stage.kind != "optimizer"}
    axes = []
    with every_mistake() as noting:
        for key, span in optimizer.stage.tune.items():
            with noting():
                try:
                    axes.append(_axis(key, span, steps, optimizer.where))
                except (EngineError, ValueError) as error:
                    reason = str(error.args[0]).removeprefix(f"{optimizer.where}: ")
                    raise optimizer.error(f"cannot tune {key}: {reason}") from error
    return axes


def _axis(key: str, span: Range, steps: Mapping[str, Step], where: str) -> Axis:
    name, _, option = key.partition(".")
    if name not in steps:
        raise EngineError(f"no earlier step is called {name!r}; {suggest(name, steps)}")
    stage = steps[name].stage
    types = option_types(type(stage))
    if option not in types:
        raise EngineError(f"{name} has no option {option!r}; {suggest(option, types)}")
    kinds = alternatives(types[option])
    if span.choices:
        values = [build(as_node(c, where, Path.cwd()), types[option], key) for c in span.choices]
        axis = Axis(name, option, evolve(span, choices=tuple(values)))
    elif float not in kinds and int not in kinds:
        raise EngineError("it is not a number, so give it `choices`")
    elif float not in kinds and any(math.modf(end or 0)[0] for end in (span.low, span.high)):
        raise EngineError("it is a whole number, so low and high must be too")
    else:
        axis = Axis(name, option, span, whole=float not in kinds)
    for value in axis.span.choices or (axis.value(-1), axis.value(1)):
        evolve(stage, **{option: value})
    return axis


def with_values(steps: Sequence[Step], axes: Sequence[Axis], values: Sequence[Any]) -> list[Step]:
    changes: dict[str, dict[str, Any]] = {}
    for axis, value in zip(axes, values, strict=True):
        changes.setdefault(axis.step, {})[axis.option] = value
    return [evolve(step, stage=evolve(step.stage, **changes.get(step.name, {}))) for step in steps]

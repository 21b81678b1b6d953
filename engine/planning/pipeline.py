"""A pipeline: its blocks and steps, read from a document."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from attrs import field, frozen

from ..errors import EngineError, suggest
from ..inputs import Need
from ..registry import KINDS, Registry
from ..stages import Stage
from .blocks import Data, Report, Split
from .document import Node
from .options import build, spell

GOLD = "gold"
BLOCKS: dict[str, Any] = {
    "name": str,
    "seed": int,
    "data": Data,
    "train": Data | None,
    "split": Split,
    "report": Report,
}
_NAME = re.compile(r"\w[\w -]{0,99}")


@frozen
class Step:
    name: str
    stage: Stage
    where: str = ""
    named_inputs: dict[str, tuple[str, ...]] = field(factory=dict)
    """The steps that the user named for each kind of input."""
    only_teaches: bool = False
    """Whether it answers only the test rows, besides those that other steps learn from."""
    links: tuple[Need, ...] = ()
    """Once wired, what it takes from which steps. A link without steps is to the data."""
    teacher: str | None = None
    """Once wired, where a classifier's labels come from."""

    def error(self, message: object) -> EngineError:
        return EngineError(f"{self.where}: {message}" if self.where else str(message))

    def spelled(self) -> dict[str, Any]:
        inputs = {"inputs": spell(self.named_inputs)} if self.named_inputs else {}
        own = {"name": self.name, **inputs, **({"only_teaches": True} if self.only_teaches else {})}
        return {self.stage.kind: self.stage.name, **own, **spell(self.stage)}


@frozen
class Pipeline:
    name: str
    steps: tuple[Step, ...]
    seed: int = 0
    data: Data = field(factory=Data)
    train: Data | None = None
    split: Split = field(factory=Split)
    report: Report = field(factory=Report)

    def spelled(self) -> dict[str, Any]:
        blocks = {key: spell(getattr(self, key)) for key in BLOCKS}
        return {**blocks, "steps": [step.spelled() for step in self.steps]}


@contextmanager
def every_mistake() -> Iterator[Callable[[], Any]]:
    """Gives a context manager that notes an `EngineError`; all are raised as one at the end."""
    mistakes: list[str] = []

    @contextmanager
    def noting() -> Iterator[None]:
        try:
            yield
        except EngineError as error:
            mistakes.append(str(error))

    yield noting
    if mistakes:
        raise EngineError("\n".join(dict.fromkeys(mistakes)))


def build_pipeline(document: Node, registry: Registry, default_name: str) -> Pipeline:
    values: dict[str, Any] = {"name": default_name}
    steps: list[Step] = []
    with every_mistake() as noting:
        for key, node in document.entries("a pipeline").items():
            with noting():
                if key in BLOCKS:
                    values[key] = _build_block(key, node)
                elif key != "steps":
                    raise node.error(
                        f"a pipeline has no {key!r}; {suggest(key, [*BLOCKS, 'steps'])}"
                    )
        for node in step_nodes(document):
            with noting():
                step = build_step(node, registry)
                if step.name.lower() in (earlier.name.lower() for earlier in steps):
                    raise node.error(f"two steps are called {step.name!r}; give one a `name:`")
                steps.append(step)
    return Pipeline(steps=tuple(steps), **values)


def _build_block(key: str, node: Node) -> Any:
    value = build(node, BLOCKS[key], key)
    if key == "seed" and not 0 <= value < 2**31:
        raise node.error(f"seed must be from 0 to {2**31 - 1}")
    if key == "name" and not _NAME.fullmatch(value.replace(".", "-")):
        raise node.error("name becomes a folder's name: use letters, digits, spaces, '.' and '-'")
    return value


def step_nodes(document: Node) -> list[Node]:
    node = document.entries("a pipeline").get("steps", document.like(None))
    if not isinstance(node.value, list) or not node.value:
        raise node.error("a pipeline needs `steps:`, a list of items such as `- labeler: vader`")
    return node.value


def step_kind(node: Node) -> str:
    kinds = [key for key in node.entries("a step") if key in KINDS]
    if len(kinds) != 1:
        raise node.error(f"a step begins with exactly one of {', '.join(k + ':' for k in KINDS)}")
    return kinds[0]


def build_step(node: Node, registry: Registry) -> Step:
    kind = step_kind(node)
    options = dict(node.entries("a step"))
    plugin = build(options.pop(kind), str, kind)
    try:
        stage = registry.find(plugin, kind).stage
    except EngineError as error:
        raise node.error(error) from error
    name = build(options.pop("name"), str, "name") if "name" in options else plugin
    if name in (GOLD, *BLOCKS, "steps") or not _NAME.fullmatch(name):
        raise node.error(f"a step cannot be called {name!r}: it is reserved, or not a plain word")
    inputs = build(options.pop("inputs", node.like({})), dict[str, tuple[str, ...]], "inputs")
    teaches = build(options.pop("only_teaches", node.like("false")), bool, "only_teaches")
    return Step(name, build(node.like(options), stage, name), node.where, inputs, teaches)

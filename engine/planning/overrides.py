"""Changes to a pipeline's document from the command line or from Python."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import EngineError, suggest
from ..progress import say
from ..registry import STEP_KEYS, Registry
from .document import Node, as_node, parse
from .options import option_types
from .pipeline import BLOCKS, step_kind, step_nodes

Settings = Mapping[str, Any] | Sequence[str]
"""Values by key, or `KEY=VALUE` strings whose values are YAML."""


def read_settings(settings: Settings) -> list[tuple[str, Node]]:
    if isinstance(settings, Mapping):
        return [(key, as_node(value, f"set {key}", Path.cwd())) for key, value in settings.items()]
    nodes = []
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise EngineError(f"--set takes KEY=VALUE, such as seed=1, not {setting!r}")
        nodes.append((key.strip(), parse(value, f"--set {key}", Path.cwd())))
    return nodes


def override(document: Node, settings: Settings, registry: Registry) -> None:
    # A swapped step answers to its former name too.
    steps = {_name(node): node for node in step_nodes(document)}
    for key, value in read_settings(settings):
        head, _, rest = key.partition(".")
        if head in BLOCKS:
            assign(document, key, value)
        elif head not in steps or not rest:
            hint = suggest(head, [*BLOCKS, *steps]) if head not in steps else f"write {head}.OPTION"
            raise value.error(f"{head!r} is no block or option of this pipeline; {hint}")
        elif rest == "plugin":
            before = _name(steps[head])
            _swap(steps[head], value, registry)
            steps[after := _name(steps[head])] = steps[head]
            _rename(document, before, after)
        else:
            assign(steps[head], rest, value)


def assign(block: Node, key: str, value: Node) -> None:
    head, _, rest = key.partition(".")
    entries = block.entries(f"what holds {head}")
    if not rest:
        entries[head] = value
        return
    inner = entries.setdefault(head, value.like({}))
    if head == "tune":  # Its own keys are STEP.OPTION.
        option = ".".join(rest.split(".")[:2])
        holder = value.like({"range": inner.entries(head).get(option, value.like({}))})
        assign(holder, "range" + rest.removeprefix(option), value)
        inner.entries(head)[option] = holder.entries(head)["range"]
    else:
        assign(inner, rest, value)


def _name(step: Node) -> str:
    entries = step.entries("a step")
    return str(entries.get("name", entries[step_kind(step)]).value)


def _swap(step: Node, plugin: Node, registry: Registry) -> None:
    stage = registry.find(str(plugin.value)).stage
    entries = step.entries("a step")
    del entries[step_kind(step)]
    for key in [key for key in entries if key not in (*STEP_KEYS, *option_types(stage))]:
        say(f"{stage.name} has no option {key!r}, so that setting is left out.")
        del entries[key]
    entries[stage.kind] = plugin


def _rename(document: Node, before: str, after: str) -> None:
    """Make the references to a step follow its new name."""
    report = document.entries("a pipeline").get("report", document.like({}))
    for block in (*step_nodes(document), report):
        entries = block.entries("a block")
        references = [entries[key] for key in ("labels", "warm_up") if key in entries]
        for named in entries.get("inputs", block.like({})).entries("inputs").values():
            references += named.value if isinstance(named.value, list) else [named]
        for reference in references:
            if reference.value == before:
                reference.value = after
        if tune := entries.get("tune"):
            tune.value = {
                after + key.removeprefix(before) if key.startswith(f"{before}.") else key: span
                for key, span in tune.entries("tune").items()
            }

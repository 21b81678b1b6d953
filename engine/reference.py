"""Plugins and blocks described from their own options: as text, and as a JSON Schema."""

import ast
import datetime
import inspect
import json
import textwrap
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin

import attrs

from .planning.options import alternatives, option_types, spell
from .planning.pipeline import BLOCKS
from .registry import KINDS, Plugin, Registry
from .stages import ModelName

_SCALARS: dict[Any, tuple[str, str]] = {
    str: ("text", "string"),
    ModelName: ("model name or folder", "string"),
    Path: ("path", "string"),
    datetime.date: ("date", "string"),
    int: ("whole number", "integer"),
    float: ("number", "number"),
    bool: ("true or false", "boolean"),
    type(None): ("null", "null"),
}


class Option(NamedTuple):
    name: str
    type: str
    default: str
    help: str


def summary(stage: type) -> str:
    return " ".join(inspect.cleandoc(stage.__doc__ or "").partition("\n\n")[0].split())


@cache
def _own_help(cls: type) -> dict[str, str]:
    try:
        body = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0].body  # type: ignore[attr-defined]
    except (OSError, TypeError):
        return {}
    return {
        ast.unparse(field.target): " ".join(str(below.value.value).split())
        for field, below in pairwise(body)
        if isinstance(field, ast.AnnAssign)
        and isinstance(below, ast.Expr)
        and isinstance(below.value, ast.Constant)
    }


def _wording(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if len(choices := alternatives(annotation)) > 1:
        return " or ".join(map(_wording, choices))
    if origin is Literal:
        return " or ".join(map(str, arguments))
    if origin in (tuple, list):
        return f"list of {_wording(arguments[0])}"
    if origin is dict:
        return f"map to {_wording(arguments[1])}"
    if attrs.has(annotation):
        return "{" + ", ".join(option_types(annotation)) + "}"
    return _SCALARS.get(annotation, ("anything",))[0]


def options(cls: type) -> list[Option]:
    helps = {key: text for base in reversed(cls.__mro__) for key, text in _own_help(base).items()}
    described = []
    for name, annotation in option_types(cls).items():
        default: Any = attrs.fields_dict(cls)[name].default
        value = default.factory() if hasattr(default, "factory") else default
        spelled = "" if value is attrs.NOTHING else json.dumps(spell(value), ensure_ascii=False)
        described.append(Option(name, _wording(annotation), spelled, helps.get(name, "")))
    return described


def listing(plugin: Plugin) -> dict[str, str]:
    stage = plugin.stage
    return {
        "kind": stage.kind,
        "name": stage.name,
        "package": plugin.package,
        "summary": summary(stage),
    }


def details(plugin: Plugin) -> dict[str, Any]:
    needs = [
        need.kind.name + " (each earlier step's)" * need.many + " (optional)" * need.optional
        for need in plugin.stage().inputs()
    ]
    return {
        **listing(plugin),
        "needs": needs,
        "gives": [kind.name for kind in plugin.stage.gives],
        "options": [option._asdict() for option in options(plugin.stage)],
    }


def in_order(registry: Registry) -> list[Plugin]:
    order = list(KINDS)
    return sorted(
        registry.plugins.values(), key=lambda p: (order.index(p.stage.kind), p.stage.name)
    )


def _schema(annotation: Any) -> dict[str, Any]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if len(choices := alternatives(annotation)) > 1:
        return {"anyOf": [_schema(choice) for choice in choices]}
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (tuple, list):
        item = _schema(arguments[0])
        return {"anyOf": [{"type": "array", "items": item}, item]}
    if origin is dict:
        return {"type": "object", "additionalProperties": _schema(arguments[1])}
    if attrs.has(annotation):
        types = option_types(annotation)
        return _object(
            {o.name: {**_schema(types[o.name]), "description": o.help} for o in options(annotation)}
        )
    return {"type": _SCALARS[annotation][1]} if annotation in _SCALARS else {}


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def json_schema(registry: Registry) -> dict[str, Any]:
    steps = []
    for plugin in in_order(registry):
        stage = plugin.stage
        own = {
            stage.kind: {"const": stage.name, "description": summary(stage)},
            "name": _schema(str),
            "only_teaches": _schema(bool),
            "inputs": _schema(dict[str, tuple[str, ...]]),
        }
        steps.append({**_object(own | _schema(stage)["properties"]), "required": [stage.kind]})
    blocks = {key: _schema(annotation) for key, annotation in BLOCKS.items()}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **_object({**blocks, "steps": {"type": "array", "items": {"anyOf": steps}}}),
        "required": ["steps"],
    }

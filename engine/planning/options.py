"""Building typed options from a document, where the option's type decides what a value means."""

import datetime
import math
import os
import types
import typing
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import attrs

from ..errors import EngineError, suggest
from ..stages import ModelName
from .document import Node

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _whole(text: str) -> int:
    if not (number := _number(text)).is_integer():
        raise ValueError(text)
    return int(text) if text.isdecimal() else int(number)


_SCALARS: dict[Any, tuple[Callable[[str], Any], str]] = {
    str: (str, "text"),
    ModelName: (str, "a model's name or folder"),
    Path: (Path, "a path"),
    int: (_whole, "a whole number"),
    float: (_number, "a number"),
    bool: (lambda text: _TRUTH[text.lower()], "true or false"),
    datetime.date: (datetime.date.fromisoformat, "a date such as 2020-03-25"),
}


@cache
def _option_types(cls: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(cls, include_extras=True)
    return {option.name: hints[option.name] for option in attrs.fields(cls) if option.init}


option_types: Callable[[type], dict[str, Any]] = _option_types


def alternatives(annotation: Any) -> tuple[Any, ...]:
    is_union = get_origin(annotation) in (typing.Union, types.UnionType)
    return get_args(annotation) if is_union else (annotation,)


def build(node: Node, annotation: Any, name: str) -> Any:
    """The value of type `annotation` that a node spells; `name` is what messages call it."""
    if attrs.has(annotation):
        return _build_class(node, annotation, name)
    if node.blank:
        raise node.error(f"{name} has no value; text that begins with # needs quotes")
    if len(choices := alternatives(annotation)) > 1:
        return _build_either(node, choices, name)
    origin, arguments, value = get_origin(annotation), get_args(annotation), node.value
    if annotation is Any:
        origin = tuple if isinstance(value, list) else dict if isinstance(value, dict) else None
        if origin is None:
            return value
        arguments = (Any, ...) if origin is tuple else (str, Any)
    if origin is dict:
        return {
            build(item.like(key), arguments[0], name): build(item, arguments[1], f"{name}.{key}")
            for key, item in node.entries(name).items()
        }
    if origin in (tuple, list):
        items = value if isinstance(value, list) else [] if value is None else [node]
        if origin is list or arguments[-1] is ...:
            arguments = arguments[:1] * len(items)
        if len(items) != len(arguments):
            raise node.error(f"{name} must be a list of {len(arguments)}")
        return origin(build(*pair, name) for pair in zip(items, arguments, strict=True))
    if origin is Literal:
        allowed = {str(choice).lower(): choice for choice in arguments}
        if isinstance(value, str) and value.lower() in allowed:
            return allowed[value.lower()]
        raise node.error(f"{name} must be one of {', '.join(allowed)}{_instead(value)}")
    return _build_scalar(node, annotation, name)


def _instead(value: object) -> str:
    spelling = {list: "a list", dict: "a block", type(None): "null"}.get(type(value))
    return f", not {spelling or repr(value)[:80]}"


def _build_scalar(node: Node, annotation: Any, name: str) -> Any:
    if annotation not in _SCALARS:
        raise node.error(f"{name} has a type that a pipeline file cannot give: {annotation}")
    convert, wording = _SCALARS[annotation]
    try:
        if not isinstance(node.value, str):
            raise ValueError(node.value)
        value = convert(node.value)
    except (ValueError, KeyError):
        raise node.error(f"{name} must be {wording}{_instead(node.value)}") from None
    if annotation is ModelName:
        folder = node.folder / Path(value).expanduser()
        return str(folder) if os.path.isfile(folder / "config.json") else value  # noqa: PTH113
    return node.folder / value.expanduser() if annotation is Path else value


def _build_either(node: Node, choices: tuple[Any, ...], name: str) -> Any:
    if node.value is None and type(None) in choices:
        return None
    errors = []
    for choice in choices:
        if choice is not type(None):
            try:
                return build(node, choice, name)
            except EngineError as error:
                errors.append(error)
    raise errors[0 if isinstance(node.value, str) else -1]


def _build_class(node: Node, cls: type, name: str) -> Any:
    known, values, mistakes = option_types(cls), {}, []
    entries = node.entries(name)
    for key, item in entries.items():
        try:
            if key not in known:
                raise item.error(f"{name} has no option {key!r}; {suggest(key, known)}")
            values[key] = build(item, known[key], f"{name}.{key}")
            _validate(attrs.fields_dict(cls)[key], values[key], item, name)
        except EngineError as error:
            mistakes.append(str(error))
    for option in attrs.fields(cls):
        if option.default is attrs.NOTHING and option.name not in entries:
            mistakes.append(str(node.error(f"{name} needs {option.name!r}")))
    if mistakes:
        raise EngineError("\n".join(mistakes))
    try:
        return cls(**values)
    except (ValueError, EngineError) as error:
        raise node.error(f"{name}: {error.args[0]}") from error


def _validate(option: "attrs.Attribute[Any]", value: Any, node: Node, name: str) -> None:
    """Run a validator early, so that its message has the option's own line."""
    try:
        if option.validator:
            option.validator(None, option, value)
    except ValueError as error:
        raise node.error(f"{name}: {error.args[0]}") from error
    except AttributeError:
        pass  # It reads other options, so it has to wait for the instance.


def spell(value: Any) -> Any:
    """Options as plain data that `build` reads back."""
    if attrs.has(type(value)):
        return {key: spell(getattr(value, key)) for key in option_types(type(value))}
    if isinstance(value, dict):
        return {spell(key): spell(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [spell(item) for item in value]
    return str(value) if isinstance(value, Path | datetime.date) else value

"""Plugins in loose Python files: importing them, and knowing when their code has changed."""

import ast
import hashlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType

FILE_MODULES = "engine_plugin_file_"
_seen: dict[str, list[bytes]] = {}
"""The code of each of the user's own modules, when a plugin file last imported it."""


def import_file(file: Path) -> ModuleType:
    """Like a script, it can import its neighbours. Its `__version__` digests their code too."""
    source, folder = file.read_bytes(), str(file.resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    _forget_edited()
    name = FILE_MODULES + hashlib.sha256(source).hexdigest()[:16]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file.resolve())
    # Compiled from the source, since cached bytecode can outlive an edit made within a second.
    exec(compile(source, module.__file__, "exec"), vars(module))
    own = _own_imports(source)
    _seen.update(own)
    vars(module)["__version__"] = hashlib.sha256(repr((source, own)).encode()).hexdigest()
    return module


def _forget_edited() -> None:
    """Python would go on with a module's old code, whose answers must not be cached as the new."""
    if edited := {name for name, code in _seen.items() if _sources(name) != code}:
        edited |= {name for name, code in _seen.items() if edited & _own_imports(*code).keys()}
        for loaded in [loaded for loaded in sys.modules if loaded.partition(".")[0] in edited]:
            del sys.modules[loaded]
        for name in edited:
            del _seen[name]


def _own_imports(*given: bytes) -> dict[str, list[bytes]]:
    """The code that a source imports, directly or not, from outside the installed packages."""
    found: dict[str, list[bytes]] = {}
    sources = list(given)
    for code in sources:
        for name in sorted({name.partition(".")[0] for name in _imported(code)} - found.keys()):
            found[name] = _sources(name)
            sources += found[name]
    return {name: code for name, code in found.items() if code}


def _imported(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError):  # A package may hold scripts that nothing imports.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


def _sources(name: str) -> list[bytes]:
    skipped = name in sys.stdlib_module_names or name in (__package__, "__main__")
    spec = None if skipped else importlib.util.find_spec(name)
    places = map(Path, spec.submodule_search_locations or [spec.origin or ""]) if spec else ()
    return [
        file.read_bytes()
        for place in places
        if {"site-packages", "dist-packages"}.isdisjoint(place.parts)
        for file in (sorted(place.rglob("*.py")) if place.is_dir() else [place])
        if file.suffix == ".py" and file.exists()
    ]

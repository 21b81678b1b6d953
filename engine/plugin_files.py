"""Plugins in loose Python files: importing them, and knowing when their code has changed."""

import ast
import hashlib
import importlib.util
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

FILE_MODULES = "engine_plugin_file_"


def import_file(file: Path) -> ModuleType:
    """A module named after the digest of its code. Like a script, it can import its neighbours."""
    source, folder = file.read_bytes(), str(file.resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    code = hashlib.sha256(source + b"".join(_own_imports(source, set())))
    name = FILE_MODULES + code.hexdigest()[:16]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file.resolve())
    # Compiled from the source, since cached bytecode can outlive an edit made within a second.
    exec(compile(source, module.__file__, "exec"), module.__dict__)
    return module


def _own_imports(source: bytes, seen: set[str]) -> Iterator[bytes]:
    """The code that a source imports, directly or not, from outside the installed packages."""
    for node in ast.walk(ast.parse(source)):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names = [node.module]
        for name in sorted({name.partition(".")[0] for name in names} - seen):
            seen.add(name)
            for code in _sources(name):
                yield code
                yield from _own_imports(code, seen)


@cache
def _sources(name: str) -> list[bytes]:
    """Read once, as Python itself imports a module once."""
    skipped = name in sys.stdlib_module_names or name in (__package__, "__main__")
    spec = None if skipped else importlib.util.find_spec(name)
    places = map(Path, spec.submodule_search_locations or [spec.origin or ""]) if spec else ()
    return [
        file.read_bytes()
        for place in places
        if {"site-packages", "dist-packages"}.isdisjoint(place.parts)
        for file in (sorted(place.rglob("*.py")) if place.is_dir() else [place])
        if file.suffix == ".py"
    ]

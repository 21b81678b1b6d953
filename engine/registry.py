"""The installed plugins, found through entry points and pluggy."""

import hashlib
import importlib.util
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType

import attrs
import pluggy
from attrs import field, frozen

from . import hookspecs
from .errors import EngineError, suggest
from .stages import Classifier, Extractor, Labeler, Optimizer, Stage

GROUP = "engine.plugins"
KINDS: dict[str, type[Stage]] = {
    base.kind: base for base in (Extractor, Labeler, Optimizer, Classifier)
}
STEP_KEYS = ("name", "inputs", "only_teaches", "plugin", *KINDS)
FILE_MODULES = "engine_plugin_file_"


@frozen
class Plugin:
    stage: type[Stage]
    package: str


@frozen
class Registry:
    plugins: dict[str, Plugin] = field(factory=dict)
    broken: dict[str, str] = field(factory=dict)
    """Why each unusable plugin cannot be used."""

    def find(self, name: str, kind: str | None = None) -> Plugin:
        if plugin := self.plugins.get(name):
            if kind not in (None, plugin.stage.kind):
                raise EngineError(f"{name} is no {kind}; write `{plugin.stage.kind}: {name}`")
            return plugin
        if name in self.broken:
            raise EngineError(self.broken[name])
        names = [key for key, found in self.plugins.items() if kind in (None, found.stage.kind)]
        hint = suggest(name, sorted(names))
        if self.broken:
            hint += f" (It may be in a plugin that failed to load: {', '.join(self.broken)}.)"
        raise EngineError(f"there is no {kind or 'plugin'} called {name!r}; {hint}")

    def add(self, module: object, package: str) -> None:
        # A manager for each module tells whose stages they are, and keeps one's failure its own.
        hooks = pluggy.PluginManager("engine")
        hooks.add_hookspecs(hookspecs)
        hooks.register(module)
        hooks.check_pending()
        stages = [
            _checked(stage, base)
            for kind, base in KINDS.items()
            for handed in getattr(hooks.hook, f"{kind}s")()
            for stage in handed
        ]
        if not stages:
            raise TypeError("it hands over no stage; mark a function such as `labelers` @hookimpl")
        for stage in stages:
            rival = self.plugins.get(stage.name)
            if rival and rival.stage is not stage:
                del self.plugins[stage.name]
                self.broken[stage.name] = (
                    f"both {rival.package} and {package} have a plugin called {stage.name!r}; "
                    "rename or remove one"
                )
            elif not rival and stage.name not in self.broken:
                self.plugins[stage.name] = Plugin(stage, package)


def _checked(stage: type[Stage], base: type[Stage]) -> type[Stage]:
    if not issubclass(stage, base) or not isinstance(getattr(stage, "name", None), str):
        raise TypeError(f"{stage.__name__} must be a subclass of {base.__name__} with a `name`")
    for option in attrs.fields(stage):
        if option.name in STEP_KEYS or option.default is attrs.NOTHING:
            raise TypeError(f"{stage.name}'s option {option.name!r} is reserved or has no default")
    return stage


@cache
def _installed() -> Registry:
    registry = Registry()
    failures = {}
    packages: dict[object, str] = {}
    for point in metadata.entry_points(group=GROUP):
        if point.dist not in packages:
            packages[point.dist] = point.dist.name if point.dist else "unknown"
        package = packages[point.dist]
        try:
            registry.add(point.load(), package)
        except (Exception, SystemExit) as error:
            failures[point.name] = f"{package}'s plugin {point.name} failed to load: {error!r}"
    registry.broken.update(failures)
    return registry


def discover(files: Iterable[str | Path] = ()) -> Registry:
    """The installed plugins, and those in the given Python files."""
    installed = _installed()
    registry = Registry(dict(installed.plugins), dict(installed.broken))
    for file in map(Path, files):
        try:
            registry.add(_import_file(file), file.name)
        except Exception as error:
            raise EngineError(f"{file} failed to load as a plugin: {error!r}") from error
    return registry


def _import_file(file: Path) -> ModuleType:
    source = file.read_bytes()
    name = FILE_MODULES + hashlib.sha256(source).hexdigest()[:16]
    spec = importlib.util.spec_from_loader(name, loader=None)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(file.resolve())
    # Compiled from the source, since cached bytecode can outlive an edit made within a second.
    exec(compile(source, module.__file__, "exec"), module.__dict__)
    return module

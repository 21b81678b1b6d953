"""The installed plugins, found through entry points and pluggy."""

import inspect
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import attrs
import pluggy
from attrs import field, frozen

from . import hookspecs
from .errors import EngineError, suggest
from .plugin_files import import_file
from .stages import Classifier, Extractor, Labeler, Optimizer, Stage

GROUP = "engine.plugins"
KINDS: dict[str, type[Stage]] = {
    base.kind: base for base in (Extractor, Labeler, Optimizer, Classifier)
}
STEP_KEYS = ("name", "inputs", "only_teaches", "plugin", *KINDS)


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
        for kind in KINDS:
            hook = getattr(hooks.hook, f"{kind}s")
            if inspect.isfunction(getattr(module, hook.name, None)) and not hook.get_hookimpls():
                raise TypeError(f"its function `{hook.name}` needs @engine.hookimpl")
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


def _checked(stage: Any, base: type[Stage]) -> type[Stage]:
    if not (isinstance(stage, type) and issubclass(stage, base)):
        raise TypeError(f"{stage!r} is no subclass of {base.__name__}; hand over the class itself")
    if not isinstance(getattr(stage, "name", None), str) or "name" in attrs.fields_dict(stage):
        raise TypeError(f'{stage.__name__} needs a line such as name = "mine", with no type')
    if not all(isinstance(kinds, tuple | list) for kinds in (stage.needs, stage.gives)):
        raise TypeError(
            f"{stage.name}'s needs and gives must be fixed tuples, such as (engine.VECTORS,)"
        )
    typed = {
        name for name, kind in inspect.get_annotations(stage).items() if "ClassVar" not in str(kind)
    }
    if lost := typed - attrs.fields_dict(stage).keys() - set(dir(base)):
        raise TypeError(f"{stage.name} needs attrs's @frozen for its option {min(lost)!r}")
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


def discover(files: str | Path | Iterable[str | Path] = ()) -> Registry:
    """The installed plugins, and those in the given Python files."""
    installed = _installed()
    registry = Registry(dict(installed.plugins), dict(installed.broken))
    for file in map(Path, [files] if isinstance(files, str | Path) else files):
        try:
            registry.add(import_file(file), file.name)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise EngineError(f"{file} failed to load as a plugin: {cause}") from error
    return registry

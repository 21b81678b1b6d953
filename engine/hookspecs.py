"""The hooks through which a package hands over its stage classes."""

from collections.abc import Iterable

import pluggy

from .stages import Classifier, Extractor, Labeler, Optimizer

hookspec = pluggy.HookspecMarker("engine")
hookimpl = pluggy.HookimplMarker("engine")


@hookspec
def extractors() -> Iterable[type[Extractor]]:
    """Stages that turn posts into tokens, vectors, aspects, phrases or places."""
    raise NotImplementedError


@hookspec
def labelers() -> Iterable[type[Labeler]]:
    """Stages that label posts without learning from labels."""
    raise NotImplementedError


@hookspec
def optimizers() -> Iterable[type[Optimizer]]:
    """Stages that search for the best options of other steps."""
    raise NotImplementedError


@hookspec
def classifiers() -> Iterable[type[Classifier]]:
    """Stages that learn from labels."""
    raise NotImplementedError

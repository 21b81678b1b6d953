"""A run's `model/` folder: the fitted steps, and a manifest that ties them together."""

import json
import shutil
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from ..errors import EngineError
from ..facts import SourceFacts
from ..fitting.workbench import FittedStep, Model
from ..planning.blocks import Data, Report
from ..planning.document import as_node
from ..planning.options import build, spell
from ..planning.pipeline import build_step
from ..planning.wiring import parents
from ..registry import KINDS, Registry
from .cache import installed
from .folder import MANIFEST, PRODUCT, is_run, recover

FORMAT = 1
LEARNT = Path("model", "learnt.parquet")
"""Hashes of the posts that the model was fitted on, so that they are never scored as new."""


@frozen
class Manifest:
    name: str
    seed: int
    data: Data
    report: Report
    studied: SourceFacts
    teaching: SourceFacts
    """The file that the classifiers learnt from."""
    data_hash: str
    teaching_hash: str
    demonstration: bool


def save_model(run: Path, manifest: Manifest, model: Model) -> None:
    steps = []
    for number, fitted in enumerate(model.values()):
        assert fitted.folder
        # Without the files' modes, since safetensors lets only the owner read them.
        shutil.copytree(fitted.folder, run / "model" / str(number), copy_function=shutil.copyfile)
        steps.append(
            {
                "step": fitted.step.spelled(),
                "inputs": {link.kind.name: link.steps for link in fitted.step.links},
                "teacher": fitted.step.teacher,
                **fitted.record(),
            }
        )
    head = {"product": PRODUCT, "format": FORMAT, "packages": _package_versions()}
    text = json.dumps({**head, **spell(manifest), "steps": steps})
    (run / MANIFEST).write_text(text, encoding="utf-8")


def _package_versions() -> dict[str, str]:
    """The versions of the installed packages that this process has imported."""
    imported = {name.lower() for name in sys.modules}
    imported |= {"python", "opinion_engine", "scikit_learn", "pyyaml"}
    return {name: version for name, version in installed().items() if name in imported}


def open_run(run: Path) -> dict[str, Any]:
    recover(run)
    if not is_run(run):
        raise EngineError(f"{run} is not a run's folder: it has no readable {MANIFEST}")
    saved: dict[str, Any] = json.loads((run / MANIFEST).read_bytes())
    if saved.get("format") != FORMAT:
        raise EngineError(
            f"{run} has format {saved.get('format')}, and this version of {PRODUCT} "
            f"({metadata.version(PRODUCT)}) reads format {FORMAT}; upgrade it"
        )
    return saved


def read_manifest(run: Path, saved: dict[str, Any]) -> Manifest:
    own = {key: saved[key] for key in saved.keys() - {"product", "format", "packages", "steps"}}
    manifest: Manifest = build(as_node(own, str(run / MANIFEST), run), Manifest, "manifest")
    return manifest


def load_model(run: Path, registry: Registry) -> tuple[Manifest, Model]:
    saved = open_run(run)
    model: Model = {}
    for number, entry in enumerate(saved["steps"]):
        plugin = entry["step"][next(kind for kind in KINDS if kind in entry["step"])]
        if plugin not in {*registry.plugins, *registry.broken}:
            raise EngineError(
                f"{run} needs the plugin {plugin!r}; install it, or give its file with --plugin"
            )
        step = build_step(as_node(entry["step"], str(run / MANIFEST), run), registry)
        links = tuple(
            evolve(need, steps=tuple(entry["inputs"][need.kind.name]))
            for need in step.stage.inputs()
            if need.kind.name in entry["inputs"]
        )
        step = evolve(step, links=links, teacher=entry["teacher"])
        fitted = FittedStep(step, step.name, {name: model[name] for name in parents(step)})
        model[step.name] = fitted.restore(entry, run.absolute() / "model" / str(number))
    return read_manifest(run, saved), model

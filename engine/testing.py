"""The conformance suite: what the core counts on from any plugin, its own or yours."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import polars as pl
import vl_convert

from .batches import concatenate, take
from .exhibits import spell_pieces
from .fitting.accepting import accept
from .fitting.corpus import Corpus
from .fitting.fitter import Fitter, save_fitted
from .fitting.material import Material, Sample
from .fitting.workbench import Workbench
from .inputs import Inputs
from .planning.checking import Posts, check_steps, make_plan
from .planning.document import as_node, parse, to_yaml
from .planning.pipeline import build_step
from .registry import discover
from .stages import Fitted, Optimizer, Stage
from .starter import SHIPPED
from .store.cache import Cache

ROUNDING = 1e-4


def check_plugin(
    *steps: Mapping[str, Any], plugins: Iterable[str | Path] = (), data: Posts = None
) -> None:
    """Raise an error unless the last of these steps conforms; the others feed it.

    Steps are written as in a pipeline file. `data` is by default part of the shipped sample.
    """
    registry = discover(plugins)
    step = build_step(as_node(steps[-1], "the step", Path.cwd()), registry)
    again = build_step(parse(to_yaml(step.spelled()), "pipeline.yaml", Path.cwd()), registry)
    assert again.stage == step.stage, "its options change on the way through pipeline.yaml"
    if isinstance(step.stage, Optimizer):
        _check_search(step.stage)
        return
    if data is None:
        data = pl.read_csv(SHIPPED / "data" / "sample.csv", infer_schema=False).gather_every(4)
    plan = make_plan({"steps": steps}, data, None, (), registry)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Corpus.stage(plan.data, Path(scratch, "posts"))
        sample = Sample(corpus.split(plan.pipeline.split), corpus.facts)
        wired = check_steps(plan.pipeline.steps, sample.supply(), registry)
        bench, cache = Workbench(), Cache(Path(scratch, "cache"))
        material = Material(sample)
        model = Fitter(1, material, cache, bench).fit([wired], material, keep=False)[0]
        second = Fitter(1, material, cache, bench)
        second.settled = {name: fitted for name, fitted in model.items() if name != step.name}
        refitted = second.fit([wired], material, keep=False)[0][step.name].fitted
        own = model[step.name]
        links = tuple(link for link in own.step.links if not link.fit_only)
        rows = take(sample.rows, np.arange(min(len(sample.rows), 40)))
        inputs = bench.inputs(links, own.parents, rows)
        (folder := Path(scratch, "state")).mkdir()
        _check_fitted(step.stage, own.fitted, refitted, inputs, folder)


def _check_fitted(
    stage: Stage, fitted: Fitted, again: Fitted, inputs: Inputs, folder: Path
) -> None:
    def applied(state: Fitted, rows: Iterable[int]) -> list[Any]:
        batch = inputs.take(np.array(list(rows), dtype=np.int64))
        return list(accept(stage, state.apply(batch), len(batch)).values())

    every = range(len(inputs))
    expected = applied(fitted, every)
    assert _same(applied(again, every), expected), "the same seed gives another result"
    batches = [applied(fitted, rows) for rows in ([], *([row] for row in every[:6]), every[6:])]
    joined = [
        concatenate(values) if kind.per_row else values[0]
        for kind, values in zip(stage.gives, zip(*batches, strict=True), strict=True)
    ]
    assert _same(joined, expected), "a row's result depends on its batch, or an empty one differs"
    save_fitted(stage, fitted, folder)
    for file in filter(Path.is_file, folder.rglob("*")):
        with file.open("rb") as stream:
            pickled = stream.read(2) in (b"\x80\x04", b"\x80\x05") and file.suffix != ".safetensors"
        assert not pickled, f"{file.name} is a pickle"
    assert _same(applied(stage.load(folder), every), expected), "saving and loading changes it"
    pieces = spell_pieces(fitted.describe())
    to_yaml(pieces)  # Fails on anything but plain data.
    for piece in filter(lambda piece: piece.get("chart"), pieces):
        try:
            vl_convert.vegalite_to_vega({**piece["chart"], "data": {"values": piece["rows"]}})
        except ValueError as error:
            raise AssertionError(f"the chart {piece['name']!r} is not valid Vega-Lite") from error


def _check_search(stage: Optimizer) -> None:
    def populations() -> list[Any]:
        search = stage.search(3, np.random.default_rng(1))
        seen = [next(search)]
        for _ in range(stage.iterations - 1):
            costs = ((seen[-1] - 0.9) ** 2).sum(1)
            try:
                seen.append(search.send(np.where(seen[-1][:, 0] < -0.8, np.inf, costs)))
            except StopIteration:
                break
        return seen

    seen = populations()
    assert all(points.shape[1:] == (3,) for points in seen), "a population is not agents by options"
    assert all((np.abs(points) <= 1).all() for points in seen), "a point is outside [-1, 1]"
    assert _same(populations(), seen), "the same seed gives another search"


def _same(first: Any, second: Any) -> bool:
    if hasattr(first, "toarray"):
        first, second = first.toarray(), second.toarray()
    if attrs.has(type(first)):
        first, second = (attrs.astuple(value, recurse=False) for value in (first, second))
    if isinstance(first, Mapping):
        return first.keys() == second.keys() and all(_same(first[k], second[k]) for k in first)
    if isinstance(first, list | tuple):
        return len(first) == len(second) and (first is second or all(map(_same, first, second)))
    if isinstance(first, float | np.ndarray) and np.asarray(first).dtype.kind == "f":
        return np.shape(first) == np.shape(second) and np.allclose(
            first, second, ROUNDING, ROUNDING, equal_nan=True
        )
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second)
    return callable(first) or bool(first == second)

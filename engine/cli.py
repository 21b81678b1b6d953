"""The `engine` command."""

import gc
import json
import re
import sys
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

import engine

from .progress import printable, say
from .registry import discover

MOST_SEEDS = 1000

app = typer.Typer(
    help="What people talk about in a file of posts, how they feel, and how far to trust it.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

PipelineFile = Annotated[Path, typer.Argument(metavar="PIPELINE", help="A pipeline's YAML file.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN_DIR", help="A finished run's folder.")]
DataFiles = Annotated[
    list[Path] | None,
    typer.Option("--data", metavar="FILE", help="Posts to study; repeat it, or quote a glob."),
]
TrainFiles = Annotated[
    list[Path] | None,
    typer.Option("--train", metavar="FILE", help="Other posts for the classifiers to learn from."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change an option, as in data.text=body."),
]
PluginFiles = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="Load plugins from a Python file."),
]
RayAddress = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Score and search on Ray: `local`, or a cluster's."),
]


def _show(text: str) -> None:
    print(printable(text))


def _conclude(run: "engine.Run") -> None:
    _show(f"{run.summary.rstrip()}\n\nReport: {run.folder / 'report.html'}")


@app.command()
def run(
    pipeline: PipelineFile,
    data: DataFiles = None,
    train: TrainFiles = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: runs/NAME.")] = None,
    settings: Settings = None,
    plugins: PluginFiles = None,
    cache: Annotated[bool, typer.Option(help="Reuse and keep the results of steps.")] = True,
    seeds: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Repeat for seeds such as 0-4, into DIR/seed-N."),
    ] = None,
    ray: RayAddress = None,
) -> None:
    """Fit, score and report."""
    options: dict[str, Any] = {"set": settings or (), "plugins": plugins or (), "cache": cache}
    if seeds is None:
        _conclude(engine.run(pipeline, data, train, out, ray=ray, **options))
        return
    runs = engine.run_seeds(pipeline, _seeds(seeds), data, train, out, ray=ray, **options)
    _show(f"Made {len(runs)} runs. See their spread with: engine compare {runs[0].folder.parent}")


def _seeds(text: str) -> list[int]:
    seeds: list[int] = []
    for part in text.replace(" ", "").split(","):
        ends = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
        span = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else range(0)
        if not 0 < len(span) <= MOST_SEEDS:
            raise engine.EngineError(f"--seeds takes up to {MOST_SEEDS:,}, written like 0-4 or 1,5")
        seeds += span
    return list(dict.fromkeys(seeds))


@app.command()
def sample(
    run_dir: RunFolder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .csv or .xlsx file.")],
    size: Annotated[int, typer.Option("-n", metavar="ROWS", help="How many to draw.")] = 300,
    aspects: Annotated[bool, typer.Option("--aspects", help="Draw posts' aspects.")] = False,
    labels: Annotated[
        str, typer.Option(metavar="A,B,C", help="The labels to offer; by default the run's own.")
    ] = "",
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed draws other rows.")] = 0,
) -> None:
    """Draw posts at random for people to label."""
    names = [name.strip() for name in labels.split(",") if name.strip()]
    drawn = engine.load(run_dir).sample(out, size, aspects=aspects, labels=names, seed=seed)
    _show(f"Drew {drawn:,} rows into {out}. Label them, then run with --set data.gold={out}")


@app.command()
def compare(
    run_dirs: Annotated[
        list[Path], typer.Argument(metavar="RUN_DIR...", help="Runs, or folders of runs.")
    ],
    metric: Annotated[str, typer.Option(metavar="NAME", help="What to rank by.")] = "macro_f1",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a .csv file too.")] = None,
) -> None:
    """Rank runs on the same test rows."""
    from .comparing import describe_comparison
    from .store.export import check_ending, export

    table = engine.compare(run_dirs, metric)
    _show(describe_comparison(table))
    if out:
        check_ending(out)
        export(table.lazy(), out)


@app.command()
def predict(
    run_dir: RunFolder,
    data: DataFiles,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .parquet, .csv or .jsonl file of answers."),
    ] = None,
    aspects: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same for each aspect.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder for the full report.")
    ] = None,
    settings: Settings = None,
    plugins: PluginFiles = None,
    ray: RayAddress = None,
) -> None:
    """Apply a finished run to new posts."""
    finished = engine.load(run_dir, plugins or ())
    options: dict[str, Any] = {"aspects": aspects, "set": settings or (), "ray": ray}
    if report:
        _conclude(finished.report(data, report, answers=out, **options))
    elif out:
        finished.predict_file(data, out, **options)
    else:
        raise engine.EngineError("say where the answers go: --out FILE, or --report DIR")
    for file in filter(None, (out, aspects)):
        _show(f"Wrote {file}")


@app.command()
def check(
    pipeline: PipelineFile,
    data: DataFiles = None,
    train: TrainFiles = None,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Find a pipeline's mistakes without running it."""
    engine.check(pipeline, data, train, set=settings or (), plugins=plugins or ())
    _show(f"{pipeline} is ready to run.")


@app.command("plugins")
def list_plugins(
    name: Annotated[str | None, typer.Argument(help="A plugin to describe.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    plugins: PluginFiles = None,
) -> None:
    """List the plugins, or one plugin's inputs and options."""
    from .reference import details, in_order, listing

    registry = discover(plugins or ())
    if name is None:
        for reason in registry.broken.values():
            say(f"Warning: {reason}")
        found = [listing(plugin) for plugin in in_order(registry)]
        lines = ["{kind:<11}{name:<22}{package:<16}{summary}".format(**row) for row in found]
        _show(json.dumps(found, indent=1) if as_json else "\n".join(lines))
        return
    plugin = details(registry.find(name))
    lines = ["{kind}: {name} ({package})\n{summary}\n".format(**plugin)]
    lines += [f"{key.title()}: {', '.join(plugin[key]) or 'nothing'}" for key in ("needs", "gives")]
    for option in plugin["options"]:
        lines.append("\n{name}: {default}  ({type})".format(**option))
        lines += textwrap.wrap(option["help"], 96, initial_indent="    ", subsequent_indent="    ")
    _show(json.dumps(plugin, indent=1) if as_json else "\n".join(lines))


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path()) -> None:
    """Write the shipped pipelines, their sample and a JSON Schema into DIR/pipelines."""
    from .starter import write_starter

    for file in write_starter(folder / "pipelines", discover()):
        say(f"Kept your {file}")
    _show(f"Try: engine run {folder / 'pipelines' / 'quick.yaml'}")


@app.command("cache")
def show_cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete every entry.")] = False,
) -> None:
    """Show or clear the results kept between runs."""
    from .store.cache import Cache

    cache = Cache.of_user()
    if clear:
        cache.clear()
    sizes = cache.sizes()
    _show(f"{cache.folder}: {len(sizes):,} entries, {sum(sizes.values()) / 1e6:,.1f} MB")


def main() -> None:
    gc.set_threshold(100_000)  # Imports and tokens make millions of objects, and no cycles.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except Exception as error:
        # Each library that writes files reports a full disk by an exception of its own.
        full = re.search("No space left on device|File too large|quota exceeded", str(error))
        if not (full or isinstance(error, engine.EngineError | OSError)):
            raise
        say(
            f"Error: cannot write ({full[0]}). No earlier run has changed."
            if full
            else f"Error: {error}"
        )
        sys.exit(2)

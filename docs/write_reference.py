"""Writes reference.md from the options themselves: python docs/write_reference.py"""

from pathlib import Path

from engine import Classifier, Optimizer, training
from engine.planning.blocks import Data, Filter, Report, Split
from engine.reference import details, in_order, options
from engine.registry import discover

BLOCKS = {
    "`data` and `train`": Data,
    "`keep` and `drop`": Filter,
    "`split`": Split,
    "`report`": Report,
}
SHARED = {
    "Every classifier": Classifier,
    "Every network": training.Classifier,
    "Every optimizer": Optimizer,
}


def table(rows):
    cells = [(f"`{o.name}`", o.type, f"`{o.default}`", o.help.replace("|", "\\|")) for o in rows]
    lines = ["| Option | Type | Default | Meaning |", "|---|---|---|---|"]
    return ["\n".join([*lines, *(f"| {' | '.join(row)} |" for row in cells)])] if cells else []


def own_options(cls):
    bases = [base for base in SHARED.values() if issubclass(cls, base) and base is not cls]
    inherited = [option for base in bases for option in options(base)]
    return [option for option in options(cls) if option not in inherited]


def reference():
    parts = [
        "# Reference",
        "Written by `python docs/write_reference.py`. `engine plugins NAME` shows the same.",
        "## Blocks",
    ]
    for title, block in BLOCKS.items():
        parts += [f"### {title}", *table(options(block))]
    parts.append("## Shared options")
    for title, base in SHARED.items():
        parts += [f"### {title}", *table(own_options(base))]
    kind = None
    for plugin in in_order(discover()):
        about = details(plugin)
        if plugin.package != "opinion-engine":
            continue
        if about["kind"] != kind:
            parts.append(f"## {(kind := about['kind']).title()}s")
        flow = " ".join(
            f"{key.title()} {', '.join(about[key])}." for key in ("needs", "gives") if about[key]
        )
        network = " It has every network's options." * issubclass(plugin.stage, training.Classifier)
        parts += [f"### `{about['name']}`", f"{about['summary']} {flow}{network}".strip()]
        parts += table(own_options(plugin.stage))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")

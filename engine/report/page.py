"""The one-file page. It carries its own scripts, and its policy forbids every request."""

import base64
import hashlib
import math
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import vl_convert

from ..store.cache import Cache
from .basis import file_names
from .charts import INK, PALETTE, colours, leading
from .privacy import scrub
from .section import Figure, Rows, Section
from .study import Study

ASSETS = Path(__file__).with_name("assets")
TABLE_ROWS = 30
_INHERITED = re.compile(
    r"constructor|to(Locale)?String|valueOf|hasOwnProperty|isPrototypeOf"
    r"|propertyIsEnumerable|__\w+__"
)
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif"
THEME = {
    "font": FONT,
    "background": None,
    "view": {"stroke": None, "continuousWidth": 560, "continuousHeight": 220},
    "range": {"category": PALETTE},
    "mark": {"color": PALETTE[0]},
    "text": {"color": INK},
    "facet": {"spacing": 22},
    "axis": {
        "domainColor": "#c5ccd3",
        "tickColor": "#c5ccd3",
        "gridColor": "#eceff2",
        "labelColor": "#4a5561",
        "labelFontSize": 11,
        "labelLimit": 280,
        "labelFlush": False,
        "titleColor": "#4a5561",
        "titleFontWeight": "normal",
    },
    "axisBand": {"ticks": False, "domain": False, "labelPadding": 6},
    "header": {"labelFontSize": 12, "labelFontWeight": 600, "labelColor": INK, "labelPadding": 4},
    "legend": {"labelFontSize": 12, "labelColor": INK, "symbolOpacity": 1},
}


def render(study: Study, cautions: list[str], findings: list[str], sections: list[Section]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    # Vega-Lite reads some objects in order, and tables keep the order of their columns.
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"cell": _cell, "cloud": _cloud, "columns": _columns, "chart": _chart}
    scripts = [_vega(), (ASSETS / "draw.js").read_text(encoding="utf-8")]
    hashes = [base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in scripts]
    return environment.get_template("page.html").render(
        name=scrub(study.facts.name),
        files=scrub(file_names(study.facts.data)),
        seed=study.facts.seed,
        cautions=cautions,
        findings=findings,
        sections=[section for section in sections if section.content],
        colours={scrub(label): colour for label, colour in colours(leading(study)).items()},
        table_rows=TABLE_ROWS,
        theme=THEME,
        scripts=scripts,
        hashes=hashes,
    )


def _vega() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script, kept because bundling takes over a second."""

    def bundle(folder: Path) -> None:
        script = vl_convert.javascript_bundle()  # type: ignore[call-arg]  # Its stub is wrong.
        (folder / "vega.js").write_text(script, encoding="utf-8")

    entry = Cache.of_user().entry(f"vega-{version('vl-convert-python')}", bundle)
    return (entry / "vega.js").read_text(encoding="utf-8")


def _chart(figure: Figure) -> dict[str, Any]:
    rows = figure.rows if figure.shown is None else figure.shown
    return dict(_apart({**(figure.chart or {}), "data": {"values": rows}}))


def _apart(value: Any) -> Any:
    """Vega looks values up in plain objects, where `constructor` finds a function."""
    if isinstance(value, Mapping):
        return {key: _apart(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_apart(item) for item in value]
    return f"{value}\u2060" if isinstance(value, str) and _INHERITED.fullmatch(value) else value


def _columns(rows: Rows) -> dict[str, bool]:
    """Each column, and whether it holds figures, which line up on the right."""
    names = dict.fromkeys(key for row in rows for key in row)
    return {
        name: all(_cell(row.get(name))[:1] in "0123456789+-−<" for row in rows) and position > 0
        for position, name in enumerate(names)
    }


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)


def _cloud(rows: Rows) -> list[tuple[str, int, float]]:
    """Terms with their counts and a weight from 0 to 1, the commonest in the middle."""
    most, least = math.log(rows[0]["texts"]), math.log(rows[-1]["texts"])
    sized = [
        (
            row["term"],
            row["texts"],
            round((math.log(row["texts"]) - least) / max(most - least, 1), 2),
        )
        for row in rows
    ]
    return sized[1::2][::-1] + sized[::2]

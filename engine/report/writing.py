"""Runs the sections and writes what they found."""

import csv
import json
import math
import re
import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from ..database import connect
from ..facts import RunFacts
from .page import render
from .privacy import publishable, scrub, spreadsheet_cell
from .section import Figure, Rows, Section
from .sections.aspects import aspects, examples
from .sections.changes import changes
from .sections.groups import groups
from .sections.maps import maps
from .sections.models import models
from .sections.overall import overall
from .sections.rows import rows
from .sections.timeline import timeline
from .sections.together import together
from .sections.trust import trust
from .sections.words import words
from .study import Study

SECTIONS: tuple[Callable[[Study], Section], ...] = (
    overall,
    together,
    aspects,
    timeline,
    groups,
    maps,
    changes,
    examples,
    words,
    trust,
    models,
    rows,
)


def write_report(folder: Path, facts: RunFacts) -> str:
    """Write the report into a run's folder, and return a summary in plain text."""
    with connect(folder) as connection:
        study = Study(connection, folder, facts)
        taken: set[str] = set()
        sections = [_published(section(study), taken) for section in SECTIONS]

    tables = folder / "tables"
    tables.mkdir(exist_ok=True)
    for section in sections:
        for figure in section.content:
            if isinstance(figure, Figure):
                _write_table(tables / f"{figure.name}.csv", figure.rows)
        for name, text in section.files.items():
            (tables / name).write_text(text, encoding="utf-8")

    # A demonstration is the first thing to know, and the section on trust comes late.
    cautions = [text for section in reversed(sections) for text in section.cautions]
    findings = [text for section in sections for text in section.findings]
    metrics = {key: value for section in sections for key, value in section.metrics.items()}
    metrics = {key: metrics[key] for key in ("rows", "seconds", "shares", "scores")} | metrics
    metrics["demonstration"] = facts.demonstration
    text = json.dumps(_rounded(metrics, 12), indent=2, ensure_ascii=False, allow_nan=False)
    (folder / "metrics.json").write_text(text + "\n", encoding="utf-8")
    page = render(study, cautions, findings, sections)
    (folder / "report.html").write_text(page, encoding="utf-8")
    lines = [f"- {text}" for text in findings] + [f"! {text}" for text in cautions]
    return "\n".join(textwrap.fill(line, 100, subsequent_indent="  ") for line in lines)


def _published(section: Section, taken: set[str]) -> Section:
    """The section with no handle left in it, and each figure under a file name of its own."""
    content: list[str | Figure] = []
    for item in section.content:
        if isinstance(item, str):
            content.append(scrub(item))
            continue
        stem = name = re.sub(r"[^a-z0-9_]+", "-", item.name.lower()).strip("-")[:80] or "table"
        while name in taken:
            name = f"{stem}-{len(taken)}" if name == stem else f"{name}-2"
        taken.add(name)
        all_rows, shown = _rounded(publishable([item.rows, item.shown]), 7)
        title, caption = scrub(item.title), scrub(item.caption)
        content.append(
            evolve(item, name=name, title=title, caption=caption, rows=all_rows, shown=shown)
        )
    findings, cautions = publishable([section.findings, section.cautions])
    return evolve(section, content=content, findings=findings, cautions=cautions)


def _rounded(value: Any, digits: int) -> Any:
    """JSON data without NaN, or the last digits, which depend on the order of a sum."""
    if isinstance(value, float):
        return float(f"{value:.{digits}g}") if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _rounded(item, digits) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item, digits) for item in value]
    return value


def _write_table(path: Path, table: Rows) -> None:
    columns = list(dict.fromkeys(key for row in table for key in row))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(spreadsheet_cell, columns))
        writer.writerows([spreadsheet_cell(row.get(key)) for key in columns] for row in table)

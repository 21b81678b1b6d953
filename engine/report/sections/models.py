"""The pipeline's steps, and the notes, tables and charts that their plugins offer."""

from ...exhibits import Exhibit, Note
from ...facts import StepFacts
from ..privacy import publishable
from ..section import Figure, Section
from ..study import Study


def models(study: Study) -> Section:
    steps = study.facts.steps
    rows = [
        {
            "step": step.name,
            "kind": step.kind,
            "plugin": step.plugin,
            "learnt from": step.learnt_from,
            "seconds": round(step.seconds, 1),
        }
        for step in steps
    ]
    section = Section("Models", metrics={"seconds": {step.name: step.seconds for step in steps}})
    if rows:
        section.content.append(Figure("steps", "Steps", rows))
    section.cautions += study.facts.notes
    for step in steps:
        if step.kind != "extractor":
            section.content += offered(step)
    return section


def offered(step: StepFacts) -> list[str | Figure]:
    content: list[str | Figure] = []
    for piece in step.pieces:
        if isinstance(piece, Note):
            content.append(f"{step.name}: {piece.text}")
        elif isinstance(piece, Exhibit):
            name, title = f"{step.name}-{piece.name}", f"{piece.title} ({step.name})"
            content.append(Figure(name, title, piece.rows, publishable(piece.chart), piece.caption))
    return content

"""The differences between aspects, groups and times that are too large to be chance."""

import datetime

from ..breakdown import shares
from ..comparisons import REST, Cell, comparisons
from ..section import Figure, Section
from ..study import Study
from ..wording import UNITS, amount, described, long_date, percent

NAMED = 2
"""How many differences of each kind the findings name."""
SHOWN = 15


def changes(study: Study) -> Section:
    section = Section("Differences and changes")
    rows = comparisons(study) if study.classes else []
    if not rows:
        return section
    # Neutral is what is left when the others have moved, so it comes last.
    held = sorted(
        (row for row in rows if row["holds"]),
        key=lambda row: (row["label"] == "neutral", row["within"] is not None, -_least(row)),
    )
    kinds = {
        "between aspects": lambda row: row["compares"] == "aspect",
        "between groups": lambda row: row["compares"] != "aspect" and not row["over_time"],
        "over time": lambda row: row["over_time"],
    }
    absent = []
    for name, belongs in kinds.items():
        distinct: dict[tuple[str, ...], Cell] = {}
        for row in filter(belongs, held):
            distinct.setdefault((row["compares"], row["this"], row["of"]), row)
        section.findings += [_sentence(study, row) for row in list(distinct.values())[:NAMED]]
        if not distinct and any(map(belongs, rows)):
            absent.append(name)
    if absent:
        finding = f"No difference {' or '.join(absent)} is clear of chance."
        whole = shares(study, corrected=False).row(0, named=True)
        if study.count == "posts" and whole["effective"] < whole["distinct"] / 10:
            finding += " A few much-copied posts sway these shares; “count: distinct” sees more."
        section.findings.append(finding)

    section.content.append(
        f"Of {amount(len(rows), 'comparison')}, {len(held):,} hold: their p-value is under 0.05"
        " after Holm's adjustment for that number, and neither side is dominated by one text or"
        " author. A difference that holds may still come from how the posts were collected."
    )
    periods = [row for row in rows if row["compares"] == "period" and not row["within"]]
    if periods:
        title = "Each period against the one before"
        shown = [_worded(study, row) for row in periods if row["label"] != "neutral"]
        section.content.append(Figure("period-changes", title, periods, shown=shown))
    caption = "Differences are in percentage points, with 95% intervals that are not adjusted."
    shown = [_worded(study, row) for row in held[:SHOWN]]
    title = "The clearest differences that hold" if held else "All comparisons"
    section.content.append(
        Figure("changes", title, rows, caption=caption if held else "", shown=shown)
    )
    return section


def _least(row: Cell) -> float:
    """The end of the interval that is nearer to zero."""
    return float(min(abs(row["low"]), abs(row["high"])))


def _name(study: Study, row: Cell, side: str) -> str:
    if row["compares"] != study.every or not row["over_time"]:
        return REST if row[side] == REST else f"“{row[side]}”"
    day = datetime.date.fromisoformat(row[side])
    names = {
        "day": long_date(day),
        "week": f"the week of {long_date(day)}",
        "month": f"{day:%B %Y}",
    }
    return names[study.every]


def _points(row: Cell) -> str:
    return f"{row['low'] * 100:+.0f} to {row['high'] * 100:+.0f}".replace("-", "−")


def _sentence(study: Study, row: Cell) -> str:
    this, that = _name(study, row, "this"), _name(study, row, "that")
    unit, label = UNITS[study.count], described(row["label"])
    now, then = percent(row["share"]), percent(row["that_share"])
    if row["over_time"]:
        moved, at = (
            "rose" if row["difference"] > 0 else "fell",
            "on" if row["compares"] == "day" else "in",
        )
        text = f"the share of {unit} that are {label} {moved}"
        text += f" from {then} {at} {that} to {now} {at} {this}"
    else:
        about = "about" if row["compares"] == "aspect" else f"with {row['compares']}"
        often = "more" if row["difference"] > 0 else "less"
        text = f"{unit} {about} {this} are {often} often {label}: {now}, against {then} for {that}"
    if row["within"]:
        text = f"for the {row['within']} “{row['of']}”, {text}"
    plain = ", uncorrected" if study.basis.corrects and not row["corrected"] else ""
    return f"{text[0].upper()}{text[1:]} ({_points(row)} points{plain})."


def _worded(study: Study, row: Cell) -> Cell:
    this, that = (_name(study, row, side).strip("“”") for side in ("this", "that"))
    if row["compares"] in study.by.values():
        this = f"{row['compares']} {this}"
    within = f", for {row['within']} {row['of']}" if row["within"] else ""
    verdict = f"no: dominated by {row['dominated_by']}" if row["dominated_by"] else "no"
    return {
        "comparison": f"{this} against {that}{within}",
        "label": row["label"],
        "shares": f"{percent(row['share'])}, {percent(row['that_share'])}",
        "difference": f"{row['difference'] * 100:+.0f} ({_points(row)})".replace("-", "−"),
        "adjusted p": "<0.001" if row["p_adjusted"] < 0.001 else f"{row['p_adjusted']:.3f}",
        "holds": "yes" if row["holds"] else verdict,
    }

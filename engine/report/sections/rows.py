"""What became of every row that was read."""

import polars as pl

from ..basis import file_names
from ..section import Figure, Section
from ..study import READABLE, Study
from ..wording import amount, listing, percent

MEANINGS = {
    "ok": "scored",
    "empty": "without words",
    "too-long": "too long",
    "unreadable": "unreadable",
    "filtered": "filtered out",
    "not-english": "not in English",
    "no-answer": "given no answer",
}


def rows(study: Study) -> Section:
    posts, facts = study.posts, study.facts
    found = study.query(
        f"select {posts['status']}::varchar as status, count(*) as n from {posts.sql} group by 1"
    )
    statuses = dict(found.sort(pl.col("status") != "ok", -pl.col("n"), "status").iter_rows())
    read = sum(statuses.values())
    others = {status: size for status, size in statuses.items() if status != "ok"}
    section = Section("What became of every row")
    section.metrics["rows"] = {"read": read, "scored": statuses.get("ok", 0), **others}
    if others:
        parts = [f"{size:,} {MEANINGS.get(status, status)}" for status, size in others.items()]
        section.findings.append(
            f"Of {amount(read, 'row')} read, {sum(others.values()):,}"
            f" ({percent(sum(others.values()) / read)}) got no answer: {listing(parts)}."
        )
    table = [
        {"status": status, "meaning": MEANINGS.get(status), "rows": size, "share": size / read}
        for status, size in statuses.items()
    ]
    shown = [row | {"share": percent(row["share"])} for row in table]
    section.content = [
        f"{amount(read, 'row')} came from {file_names(facts.data)}.",
        *facts.data.notes,
        *(facts.train.notes if facts.train else ()),
        Figure("rows", "Rows by status", table, shown=shown),
        *_by_step(study),
    ]
    return section


def _by_step(study: Study) -> list[Figure]:
    """How many readable posts each step left unanswered, or flagged in a boolean detail."""
    posts, tests = study.posts, {}
    for step in study.facts.steps:
        if step.classes and not (step.untuned_of or step.only_teaches):
            tests[step.name, "no answer"] = f"{posts[f'{step.name}.label']} is null"
            for column, kind in posts.schema.items():
                if column.startswith(f"{step.name}.") and kind == pl.Boolean:
                    tests[step.name, column.removeprefix(f"{step.name}.")] = posts[column]
    if not (tests and study.readable):
        return []
    sizes = study.one(f"""
        select {", ".join(f"count(*) filter ({test})" for test in tests.values())}
        from {posts.sql} where {posts["status"]} in {READABLE}""")
    table = [
        {"step": step, "outcome": outcome, "posts": size, "share": size / study.readable}
        for (step, outcome), size in zip(tests, sizes, strict=True)
    ]
    shown = [row | {"share": percent(row["share"])} for row in table]
    caption = f"Shares of the {amount(study.readable, 'readable post')}."
    return [Figure("unanswered", "Posts with no answer, by step", table, None, caption, shown)]

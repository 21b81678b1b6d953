"""What the posts are about, how each aspect is labelled, and posts to read."""

from ...database import has_label, literal
from ..breakdown import counts
from ..charts import MOST_ROWS, bars, commonest, leading, share_figure, table
from ..privacy import scrub
from ..section import Figure, Section
from ..study import Study
from ..wording import listing, percent, shortened
from .models import offered

QUOTED_ASPECTS = 10
QUOTE_LENGTH = 320


def aspects(study: Study) -> Section:
    section = Section("Aspects")
    frame = counts(study, "aspect")
    if len(frame):
        total, covered = study.one(
            "select (select count(*) from posts), count(distinct row) from aspects"
        )
        names = commonest(frame, "aspect", 3)
        sizes = zip(names, frame["posts"], strict=False)
        parts = [f"“{name}” ({percent(size / total)})" for name, size in sizes]
        without = f"{total - covered:,} of {total:,} posts ({percent(1 - covered / total)})"
        section.findings.append(
            f"The largest shares of posts are about {listing(parts)}."
            + (f" {percent(1 - covered / total)} have no aspect." if covered < total else "")
        )
        section.metrics["no_aspect"] = {"posts": total - covered, "share": 1 - covered / total}
        section.content.append(f"{without} have no aspect. {_whose(study)}")
        if study.classes:
            section.content.append(share_figure(study, "aspect", "aspects", "Shares by aspect"))
        else:
            rows, chart = table(study, frame), bars("aspect", "posts", "Posts")
            section.content.append(
                Figure("aspects", "Posts by aspect", rows, chart, shown=rows[:MOST_ROWS])
            )
    extractors = [step for step in study.facts.steps if step.kind == "extractor"]
    section.content += [piece for step in extractors for piece in offered(step)]
    if not len(frame):
        section.title = "What the extractors found"
    return section


def _whose(study: Study) -> str:
    step = study.aspect_step
    if not study.classes:
        return ""
    if step and step.towards_aspects:
        return f"Labels here are those that “{step.name}” gives towards each aspect."
    if not step and "aspect" in study.facts.data.columns:
        return "Labels here are the data's own, towards each aspect."
    return "An aspect takes the label of its whole post."


def examples(study: Study) -> Section:
    """Posts drawn at random, since the clearest ones would flatter the labeler."""
    section = Section("Example posts")
    most, posts = study.facts.report.examples, study.posts
    if not most:
        return section
    names = commonest(counts(study, "aspect"), "aspect", QUOTED_ASPECTS)
    labels = leading(study, 4) if study.classes else []
    tests = [has_label("label", label, study.basis.multi) for label in labels] or ["true"]
    source = "(select *, 'All posts' as aspect from posts)"
    if names:
        source = f"(from aspects where aspect::varchar in ({', '.join(map(literal, names))}))"
    drawn = ", ".join(
        f"min_by(row, hash(row), {most}) filter (v{number})" for number in range(len(tests))
    )
    flags = ", ".join(f"{test} as v{number}" for number, test in enumerate(tests))
    found = study.connection.execute(f"""
        select aspect::varchar, {drawn}
        from (select aspect, copies, {flags}, min(row) as row from {source} group by all)
        group by aspect order by aspect""").fetchall()
    chosen = [
        (aspect, label, row)
        for aspect, *lists in found
        for label, rows in zip(labels or [""], lists, strict=True)
        for row in rows or ()
    ]
    if not chosen:
        return section
    listed = ", ".join(str(row) for *_, row in chosen)
    texts = dict(
        study.connection.execute(f"""
            select {posts["row"]}, coalesce({posts["repaired"]}, {posts["text"]})
            from {posts.sql} where {posts["row"]} in ({listed})""").fetchall()
    )
    quotes = [
        {
            "aspect": aspect,
            "label": label,
            "row": row,
            "text": shortened(scrub(texts[row]), QUOTE_LENGTH),
        }
        for aspect, label, row in chosen
    ]
    caption = "Drawn at random, so wrong labels show too. Mentions, links and addresses are masked."
    section.content.append(Figure("examples", "", quotes, caption=caption, form="quotes"))
    return section

"""The shares of all posts, and how much they depend on what is counted and on who labels."""

from typing import Any

import polars as pl

from ...answers import SENTIMENTS, in_order
from ...database import has_label
from ...measures.correction import ENOUGH
from ..basis import gold_source
from ..breakdown import counts, estimate, shares
from ..charts import dot, leading, share_panels
from ..section import Figure, Section
from ..study import READABLE, Study
from ..wording import COUNTED, UNITS, amount, described, listing, percent, share_of

COLLAPSED = 0.98


def overall(study: Study) -> Section:
    section = Section("Overall", metrics={"shares": {}})
    whole = counts(study).to_dicts()
    if not whole:
        section.findings.append("No post has an answer, so there are no shares to give.")
        return section
    size = f"{amount(whole[0]['posts'], 'post')} ({amount(whole[0]['distinct'], 'distinct text')})"
    if not study.classes:
        section.findings.append(f"There are {size}. No step labels them, so there are no shares.")
        return section

    basis, cells = study.basis, shares(study).to_dicts()
    section.metrics = {
        "shares": _limits(cells),
        "shares_of": {
            "count": study.count,
            "labels": basis.step.name if basis.step else "gold",
            "corrected": cells[0]["corrected"],
        },
    }
    section.findings = _findings(study, cells, size)
    section.cautions = _cautions(study)
    about = COUNTED[study.count]
    if set(study.classes) <= set(SENTIMENTS):
        about += " They measure the tone of the words, not which side a writer is on."
    section.content = [about, _by_count(study)]
    if basis.sample:
        section.metrics["uncorrected_shares"] = _limits(shares(study, corrected=False).to_dicts())
    if figure := _by_labeler(study):
        section.content.append(figure)
    return section


def _limits(cells: list[dict[str, Any]]) -> dict[str, dict[str, float]]:
    return {cell["label"]: {key: cell[key] for key in ("share", "low", "high")} for cell in cells}


def _findings(study: Study, cells: list[dict[str, Any]], size: str) -> list[str]:
    tone = set(study.classes) <= set(SENTIMENTS)
    named = cells if tone else sorted(cells, key=lambda cell: -cell["share"])[:4]
    counted = {
        "posts": size,
        "distinct": amount(cells[0]["distinct"], "distinct text"),
        "authors": amount(cells[0].get("authors", 0), "author"),
    }[study.count]
    parts = [f"{share_of(cell)} are {described(cell['label'])}" for cell in named]
    first = f"Of {counted}, {listing(parts)}{' in tone' if tone else ''},"
    first += f" according to {study.basis.source}."
    if study.basis.sample:
        plain = shares(study, corrected=False).to_dicts()[cells.index(named[0])]
        first += (
            f" These shares are corrected with {study.basis.sample:,} gold labels drawn at random;"
            f" uncorrected, the first would be {percent(plain['share'])}."
        )
    findings = [first]
    if study.count == "posts":
        pairs = zip(cells, shares(study, count="distinct").to_dicts(), strict=True)
        cell, single = max(pairs, key=lambda pair: abs(pair[0]["share"] - pair[1]["share"]))
        if abs(cell["share"] - single["share"]) >= 0.02:
            findings.append(
                f"Copies make up {percent(1 - cell['distinct'] / cell['posts'])} of the posts."
                f" Counting each text once, {share_of(single)} are {described(cell['label'])},"
                f" in place of {percent(cell['share'])}."
            )
    return findings


def _cautions(study: Study) -> list[str]:
    basis, cautions = study.basis, []
    if any(sample.bunched for sample in study.samples):
        cautions.append(
            f"The labelled rows of {study.facts.data.gold_file} bunch together in the data, so they"
            " are not a random sample and cannot correct the shares. Label the rest of the rows."
        )
    if basis.aspect_sample and not basis.sample:
        cautions.append(
            "The gold labels correct only the aspects' shares; the other intervals leave out the"
            " labeler's error. “engine sample” on this run adds whole posts to the labels."
        )
    elif basis.sample and not basis.aspect_sample and len(counts(study, "aspect")):
        cautions.append(
            "The gold labels do not correct the aspects' shares, whose intervals leave out the"
            " labeler's error. “engine sample --aspects” on this run adds aspects to the labels."
        )
    elif basis.step and not basis.sample:
        cautions.append(
            "The intervals leave out the labeler's error, which can be far larger than they are."
            f" To correct the shares, label a random sample (at least {ENOUGH} posts, better 300)"
            " drawn with “engine sample”, and give it as data.gold."
        )
    whole = shares(study, count="distinct", corrected=False)
    if basis.step and basis.step.learnt_from and not basis.multi and whole["distinct"][0] >= ENOUGH:
        for label in whole.filter(pl.col("share") >= COLLAPSED)["label"]:
            teacher = basis.step.learnt_from
            cautions.append(
                f"“{basis.step.name}” gives all or nearly all posts the label “{label}”, so it may"
                " have learnt nothing. Give it more posts or epochs"
                + ("." if teacher == "gold" else f", or set report.labels={teacher}.")
            )
    if study.count != study.facts.report.count:
        cautions.append("The data has no author column, so shares count posts.")
    return cautions


def _by_count(study: Study) -> Figure:
    labels = leading(study)
    units = [unit for unit in UNITS if unit != "authors" or study.has_authors]
    views = [(unit, True) for unit in sorted(units, key=lambda unit: unit != study.count)]
    if study.basis.sample:
        views.append((study.count, False))
    rows, shown = [], []
    for order, (unit, corrected) in enumerate(views):
        name = UNITS[unit].capitalize() + ("" if corrected else ", uncorrected")
        for cell in shares(study, count=unit, corrected=corrected).iter_rows(named=True):
            rows.append({"counts": UNITS[unit], **cell})
            if cell["label"] in labels:
                shown.append(dot(name, order, cell))
    caption = "Dots are shares, and lines are 95% intervals in which copies count as one voice."
    title = "Shares, with and without copies"
    return Figure("shares", title, rows, share_panels(study, labels), caption, shown)


def _by_labeler(study: Study) -> Figure | None:
    """Each step's uncorrected shares: their spread is a floor under the labelers' error."""
    facts, posts = study.facts, study.posts
    sources = [
        (step.name, f"{step.name}.label", step.classes, step.multi)
        for step in facts.steps
        if step.classes and not (step.untuned_of or step.only_teaches)
    ]
    if facts.data.classes:
        sources.insert(0, ("gold", "gold", facts.data.classes, facts.data.multi))
    if len(sources) < 2:
        return None
    count = "posts" if study.count == "posts" else "distinct"
    rows = []
    for name, column, classes, multi in sources:
        source = f"""(
            select {posts["group"]} as copies, {posts[column]} as label from {posts.sql}
            where {posts["status"]} in {READABLE} and label is not null)"""
        (size,) = study.one(f"select count(*) from {source}")
        if not size:
            continue
        classes = in_order(classes)
        values = [f"{has_label('label', label, multi)}::int" for label in classes]
        found = estimate(study, source, (), values, count).shares
        for label, share, low, high in zip(classes, found.share, *found.interval(), strict=True):
            limits = {"share": float(share), "low": float(low), "high": float(high)}
            rows.append(
                {"labels": name, "label": label, **limits, "posts": size, "counts": UNITS[count]}
            )
    labels = leading(study)
    shown = [
        dot(f"{row['labels']} ({row['posts']:,})", order, row)
        for order, row in enumerate(rows)
        if row["label"] in labels
    ]
    caption = (
        f"Shares of {UNITS[count]} by each source of labels, with the number of posts it labelled."
        " Where sources differ by more than their intervals, some of them are wrong."
    )
    if facts.data.classes:
        caption += f" Gold is {gold_source(facts.data)}."
    if len({row["name"] for row in shown}) < 2:
        return None
    chart = share_panels(study, labels)
    return Figure("shares-by-labeler", "Shares by who labels", rows, chart, caption, shown)
